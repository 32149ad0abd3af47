"""Working out what a Python source package needs in order to be built, by reading its files without running them."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import Requirement

from envbuild.model.lock_spec import BuildNeeds, Language
from envbuild.model.setup_script import SetupScript

BUILD_FILES = ("pyproject.toml", "setup.py")
COMPILED = {".c", ".cc", ".cpp", ".cu", ".cxx", ".pyx"}
LENIENT_TOOLS = ("setuptools<66", "wheel<0.39")
"""The newest build tools that accept malformed requirements, such as `opencv-python>=3.` in gym 0.21."""

_WITH_2TO3 = ("setuptools<58", "wheel<0.39")
_NOT_BUILT_DIRECTORIES = {"test", "tests", "doc", "docs", "example", "examples", "samples", "benchmark", "benchmarks"}
_CUDA = re.compile(r".*\.cu(\.cc|\.cpp)?")


def build_needs(names: Collection[PurePosixPath], pyproject: Mapping[str, Any], script: SetupScript) -> BuildNeeds:
    """Work out what building a source package needs, from its file names, its pyproject.toml and its setup.py.

    Raises ValueError or TypeError if the `[build-system]` table is malformed.
    """
    # Projects that predate pyproject.toml assume that Cython is installed, and were written for Cython 0.29.
    usual = ["cython<3"] if any(name.suffix == ".pyx" for name in names) else []
    declared = [str(Requirement(text)) for text in pyproject.get("build-system", {}).get("requires", usual)]
    return BuildNeeds(
        language=_language(names, script.imports),
        requires=tuple(dict.fromkeys([*declared, *script.setup_requires])),
        imports=script.imports,
        runs_git=script.runs_git,
        old_tools=_WITH_2TO3 if script.uses_2to3 else (),
    )


def _language(names: Collection[PurePosixPath], imports: Collection[str]) -> Language:
    if any(_CUDA.fullmatch(name.name) and _NOT_BUILT_DIRECTORIES.isdisjoint(name.parts) for name in names):
        return "cuda"
    return "c" if "cython" in imports or any(name.suffix in COMPILED for name in names) else "python"
