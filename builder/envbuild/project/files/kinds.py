"""Classifies a project's files: source code, the output of tools, and links that are safe to copy."""

import os
import re
from collections.abc import Collection
from pathlib import Path

JOB_MARK = "Written by `envbuild export`. This line keeps the file out of the image."

COMPILED = re.compile(
    r".*\.(pyx|px[di]|tp|[ch](c|h|pp|xx|\+\+)?|cuh?|hip|ptx|in[cl]|[it]pp|[is]|asm|f(\d\d)?|rs|proto|cmake|in|so|a)",
    re.IGNORECASE,
)
"""The names of files that a build compiles, links or uses as templates."""
CODE = re.compile(rf".*\.pyi?|{COMPILED.pattern}", re.IGNORECASE)

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in")
NOT_THE_PACKAGE = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks"}

_TOOL_STATE = r"envbuild\.(lock|ya?ml)|__pycache__|.*\.(egg-info|py[co])|\.(git|DS_Store|ipynb_checkpoints|\w+_cache)"
_TOOL_SETTINGS = r"\.(git(ignore|attributes|modules)|dockerignore)"
_GENERATED = re.compile(rf"{_TOOL_STATE}|slurm-.*\.(out|err)|nohup\.out")
_GENERATED_UNLESS_PACKAGE_DATA = re.compile(rf"node_modules|.*\.sif|{_TOOL_SETTINGS}")
_JOB_LOG = re.compile(r".*\d{2}\.(out|err)|.*\.[oe]\d{3,}(\.\d+)?|core\.\d+")
"""The names of core dumps, and of job logs from PBS, SGE, LSF, and Slurm with a custom --output."""
_LOCK_START = rb'\{\s+"format": \d+,\s+"environment": \{\s+"name"'
"""The start of a lock file, in any format."""
_OUTPUT_START = re.compile(rb".{0,200}?%b|%b" % (re.escape(JOB_MARK.encode()), _LOCK_START), re.DOTALL)


def has_generated_name(name: str, *, is_committed: bool, is_package_data: bool) -> bool:
    """Return whether a file is named like a tool's state, a cache or a scheduler's log."""
    return bool(
        _GENERATED.fullmatch(name)
        or (not is_package_data and _GENERATED_UNLESS_PACKAGE_DATA.fullmatch(name))
        or (not is_committed and _JOB_LOG.fullmatch(name))
    )


def is_routine(name: str) -> bool:
    """Return whether a file belongs to version control, a cache or envbuild, so that leaving it out needs no note."""
    return bool(re.fullmatch(rf"{_TOOL_STATE}|{_TOOL_SETTINGS}|\.?venv", name))


def is_generated_directory(names: Collection[str]) -> bool:
    """Return whether a directory's entries show a virtual environment, or the output of `render` or `make --prefix`."""
    is_prefix = "envbuild.lock" in names and "python" in names and "bin" in names
    return is_prefix or any(mark in names for mark in ("pyvenv.cfg", "conda-meta", "installers.tar"))


def is_envbuild_output(start: bytes) -> bool:
    """Return whether a file is an export, a lock or an SBOM. These describe the image, so they cannot be in it."""
    return bool(_OUTPUT_START.match(start)) or (start.startswith(b"{") and b'"name": "envbuild.layer"' in start)


def has_code(names: Collection[str]) -> bool:
    return any(map(CODE.fullmatch, names))


def stays_inside(link: Path, directory: Path) -> bool:
    """Return whether a link is relative and points inside `directory`, so that it still works in a copy."""
    return Path(os.path.realpath(link)).is_relative_to(directory.resolve()) and not link.readlink().is_absolute()
