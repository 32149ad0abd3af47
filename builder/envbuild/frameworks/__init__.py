"""The facts and scripts that are specific to each framework. The frameworks' releases are listed in the matrix.

Each framework has one directory here, with the same name as its entry in the matrix:

    __init__.py          defines PROFILE, the framework's `Profile`
    scripts/train.py     trains the test network of `frameworks/scripts/problem.py`
    scripts/compute.py   replaces train.py if the framework cannot train, and computes a known result
    scripts/timing.py    builds the models that `envbuild bench` times; a front end may rely on its back end's
    scripts/layout.py    locates the native code and the CUDA libraries that it opens; Keras has no such script
    scripts/probe.py     runs as much of the GPU code path as possible without a GPU, if the profile has `probe`
    scripts/compiler.py  tests the model compiler, if the profile has `compiler`
    scripts/kernels.py   compiles kernels with nvcc, if the profile has `runs_nvcc`
    scripts/backend.py   reads which back end the user has configured, if the framework is a front end

The scripts run in the environment under test. The code that they share is in `frameworks/scripts/`.
"""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.frameworks.schema import Compiler, MajorMinor, Profile, Xla, release_of

__all__ = [
    "Compiler",
    "MajorMinor",
    "Profile",
    "Xla",
    "directories",
    "has_profile",
    "has_script",
    "importable",
    "names",
    "profile",
    "profiles",
    "release_of",
    "titles",
]


def directories() -> dict[str, Path]:
    """Return the directory of each framework, keyed by the framework's name."""
    return {scripts.parent.name: scripts.parent for root in __path__ for scripts in Path(root).glob("*/scripts")}


def names() -> tuple[str, ...]:
    """Return the names of the frameworks that have a directory here, in alphabetical order."""
    return tuple(sorted(directories()))


def has_profile(name: str) -> bool:
    """Return whether a framework has a directory here, without importing its profile."""
    return name in directories()


def has_script(name: str, script: str) -> bool:
    """Return whether the framework's directory contains `scripts/SCRIPT.py`."""
    return (directories()[name] / "scripts" / f"{script}.py").is_file()


def require_profile(name: str) -> None:
    """Raise `BadInput` if a framework has no directory here, because envbuild could not verify that it trains."""
    if not has_profile(name):
        raise BadInput(
            f"envbuild has no training script for {name!r}, so it cannot verify an environment with that framework. "
            f"The supported frameworks are {', '.join(names())}. Upgrade envbuild, or add a directory for the "
            "framework to envbuild/frameworks/, as described in CONTRIBUTING.md."
        )


def profile(name: str) -> Profile:
    """Import and return a framework's profile. Raise `BadInput` if the framework is unknown."""
    require_profile(name)
    framework: Profile = import_module(f"{__name__}.{name}").PROFILE
    return framework


def profiles() -> list[Profile]:
    """Return the profiles of all frameworks, sorted by `precedence`."""
    return sorted(map(profile, names()), key=lambda framework: framework.precedence)


def importable() -> dict[str, Profile]:
    """Return the profiles of the frameworks that have a Python module, keyed by module and sorted by `precedence`."""
    return {framework.module: framework for framework in profiles() if framework.module}


def titles(frameworks: Iterable[Profile]) -> str:
    """Join the display names of two or more frameworks for a message, as in "A, B and C"."""
    *others, last = (framework.title for framework in frameworks)
    return f"{', '.join(others)} and {last}"
