"""What envbuild knows of each framework beyond its releases, which are in the matrix.

A framework is one directory here, named as in the matrix:

    __init__.py         PROFILE, its `Profile`
    scripts/train.py    trains the common problem
    scripts/compute.py  in its place where `trains` is false: computes something whose result is known
    scripts/timing.py   builds the models that `bench` times; without it, a front end is timed through its back end
    scripts/layout.py   where its native code is, and which CUDA libraries that opens; Keras has none
    scripts/probe.py    only with a `probe`: goes as far towards a GPU as it can with none
    scripts/compiler.py only with a `Compiler`: tries that
    scripts/backend.py  only in a front end: which back end the user has configured

The scripts run in the environment under test. What they share is in `frameworks/scripts/`.
"""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.frameworks.schema import Compiler, Profile, Release, Xla, release_of

__all__ = [
    "Compiler",
    "Profile",
    "Release",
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
    """Each framework's directory, by its name."""
    return {scripts.parent.name: scripts.parent for root in __path__ for scripts in Path(root).glob("*/scripts")}


def names() -> tuple[str, ...]:
    """The frameworks that have a directory, in alphabetical order."""
    return tuple(sorted(directories()))


def has_profile(name: str) -> bool:
    """Whether a framework has a directory. It imports none of them."""
    return name in directories()


def has_script(name: str, script: str) -> bool:
    return (directories()[name] / "scripts" / f"{script}.py").is_file()


def require_profile(name: str) -> None:
    """Refuse a framework that has no directory, since nothing could prove that it trains."""
    if not has_profile(name):
        raise BadInput(
            f"envbuild has no script that trains with {name!r}, so it cannot prove an environment that holds it. "
            f"It knows {', '.join(names())}. Upgrade envbuild, or add the framework's directory to envbuild/frameworks/ "
            "as docs/explanation/architecture.md describes."
        )


def profile(name: str) -> Profile:
    require_profile(name)
    found: Profile = import_module(f"{__name__}.{name}").PROFILE
    return found


def profiles() -> list[Profile]:
    """Every profile, in order of precedence."""
    return sorted(map(profile, names()), key=lambda found: found.precedence)


def importable() -> dict[str, Profile]:
    """The profiles that have a module, by its name and in order of precedence."""
    return {found.module: found for found in profiles() if found.module}


def titles(some: Iterable[Profile]) -> str:
    """Two or more frameworks as a message lists them: "A, B and C"."""
    *others, last = (found.title for found in some)
    return f"{', '.join(others)} and {last}"
