"""Runs uv to resolve Python requirements for the image's Python version, without running any package's code."""

import re
import sys
import tempfile
import textwrap
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from packaging.specifiers import SpecifierSet
from uv import find_uv_bin

from envbuild.cache.content import WRITE_FAULTS, unwritable
from envbuild.cache.indexes import uv_cache
from envbuild.errors import Conflict, EnvbuildError
from envbuild.locking.names import parse_requirement
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.problem import PYPI, Problem
from envbuild.locking.pypi.uv_project import METADATA_WHEELS, PROJECT, index_url, write_project
from envbuild.locking.sources import http
from envbuild.locking.sources.pages import IndexFile, filename_in
from envbuild.util import process
from envbuild.util.redact import redact

_GLIBC_TARGETS = (17, 28, *range(31, 41))
"""The minor versions of glibc that uv's `--python-platform` accepts."""


@dataclass(frozen=True)
class UvPackage:
    """A release that uv chose."""

    name: str
    version: str
    wheels: list[IndexFile]
    """The release's wheels on its index. Empty for a source release, which uv knows only as a metadata-only wheel."""


@dataclass(frozen=True)
class UvExplanation:
    """uv's explanation of why it found no solution, and the facts that were parsed from that text."""

    text: str
    words: frozenset[str]
    """Every word in the text that could be a package name."""
    unknown: tuple[str, ...]
    """The packages that no index lists."""
    missing_version: str | None
    """The requirement that matches no release, if that is the whole cause of the failure."""
    without_wheels: dict[str, list[SpecifierSet]]
    """The packages that were rejected because they have no wheel, each with the version ranges that uv tried."""
    unparsable: tuple[tuple[str, str], ...]
    """The name and version of each wheel that uv skipped because its metadata is invalid."""
    unknown_indirect: tuple[str, ...] = ()
    """More packages that no index lists, which may be needed only by old releases that uv backtracked to."""


@dataclass(eq=False, kw_only=True)
class Unsatisfiable(Conflict):
    """uv found no set of packages that satisfies the requirements."""

    explanation: Final[UvExplanation]


def solve(problem: Problem, indexes: PythonIndexes) -> list[UvPackage]:
    """Return the releases that uv chooses for a problem. Raises `Unsatisfiable` if there is no solution."""
    pylock = tomllib.loads(_compile(problem, indexes, "pylock.toml"))
    return [_parse_package(entry) for entry in pylock.get("packages", [])]


def dependencies(problem: Problem, indexes: PythonIndexes) -> dict[str, list[str]]:
    """Return the names of the direct dependencies of each package in a problem's solution.

    This takes a second run of uv, which reports dependencies only when it writes a requirements file.
    """
    try:
        pins = _compile(problem, indexes, "pins.txt", "--offline")  # the first run has just filled uv's cache
    except EnvbuildError:
        pins = _compile(problem, indexes, "pins.txt")
    graph: dict[str, list[str]] = {}
    for name, dependents in re.findall(r"(?m)^([a-z0-9][a-z0-9-]*).*# via (.*)$", pins):
        for dependent in dependents.split(", "):
            graph.setdefault(dependent, []).append(name)
    return graph


def _compile(problem: Problem, indexes: PythonIndexes, output_file: str, *options: str) -> str:
    """Run `uv pip compile` in a temporary project, and return the text of the output file."""
    sources, platform = indexes.sources, indexes.platform
    glibc = max(target for target in _GLIBC_TARGETS if target <= platform.glibc)
    argv = [
        *(find_uv_bin(), "pip", "compile", "pyproject.toml", "--constraints", "constraints.txt"),
        *("--python", sys.executable, "--python-version", indexes.markers["python_full_version"]),
        *("--python-platform", f"{platform.machine}-manylinux_2_{glibc}", "--output-file", output_file),
        *("--no-build", "--find-links", METADATA_WHEELS, "--annotation-style", "line"),
        *("--config-file", "uv.toml", "--no-python-downloads", "--quiet", "--color", "never", *options),
    ]
    if problem.cutoff:
        argv += ["--exclude-newer", f"{problem.cutoff}T23:59:59Z"]
        exceptions = [*problem.no_cutoff, *problem.later_cutoffs, *problem.date_caps, *problem.routes.exclusive]
        for name in dict.fromkeys(exceptions):
            cutoff = problem.cutoff_for(name)
            argv.append(f"--exclude-newer-package={name}={f'{cutoff}T23:59:59Z' if cutoff else 'false'}")
    # uv writes credentials into its cache, so a run that has any gets a temporary cache.
    has_credentials = sources.has_python_credentials(problem.routes.private)
    argv += ["--cache-dir", "cache" if has_credentials else str(uv_cache(indexes.cache.root))]
    # The user's other uv settings would make the lock depend on the machine.
    env = {name: value for name, value in sources.network.child_env().items() if not name.startswith("UV_")}
    # The index URL may contain credentials, so it stays off the command line.
    env |= {"UV_DEFAULT_INDEX": sources.root(PYPI), "UV_HTTP_TIMEOUT": "120", "UV_NO_WRAP": "1"}
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        write_project(Path(directory), problem, sources, indexes.metadata_overrides.values())
        result = process.run(argv, cwd=directory, env=env)
        if result.returncode:
            raise _to_error(redact(result.stderr.strip()), problem, indexes)
        return Path(directory, output_file).read_text(encoding="utf-8")


def _parse_package(entry: dict[str, Any]) -> UvPackage:
    wheels = [
        IndexFile(filename_in(wheel["url"]), wheel["url"], wheel.get("hashes", {}), size=wheel.get("size"))
        for wheel in entry.get("wheels", ())
        if wheel.get("url", "").startswith("http")
    ]
    return UvPackage(entry["name"], entry["version"], wheels)


def _to_error(output: str, problem: Problem, indexes: PythonIndexes) -> EnvbuildError:
    """Convert the output of a failed run of uv into an error."""
    routes, sources = problem.routes, indexes.sources
    if write_failure := WRITE_FAULTS.search(output):
        return unwritable(indexes.cache.root, write_failure[0])
    if "No solution found" in output and "Failed to read from zip file" in output:
        cause = "a file that the server sent is not a wheel, and may be a proxy's login page"
        return http.unreachable(PYPI, sources.root(PYPI), cause)
    if "No solution found" in output:
        explanation = _parse_explanation(output)
        if explanation.without_wheels:  # uv then backtracks to old releases, whose dependencies may have been deleted
            required = {parse_requirement(text).name for text in problem.requirements}
            direct = tuple(sorted(required.intersection(explanation.unknown)))
            indirect = tuple(name for name in explanation.unknown if name not in required)
            explanation = replace(explanation, unknown=direct, unknown_indirect=indirect)
        as_of = f" as of {problem.cutoff}" if problem.cutoff else ""
        return Unsatisfiable(
            f"No set of Python packages for Python {indexes.python}{as_of} satisfies "
            f"{', '.join(problem.requirements)}. Try another --python or another patch release.\n{explanation.text}",
            explanation=explanation,
        )
    others = [index for index in (*routes.exclusive.values(), *routes.order) if index != PYPI]
    index = next((index for index in others if redact(index_url(index, sources)).rstrip("/") in output), PYPI)
    source = "index" if "://" in index else index
    return http.unreachable(source, index_url(index, sources), f"uv reports: {' '.join(output.split())}")


def _parse_explanation(output: str) -> UvExplanation:
    """Parse what uv prints when it finds no solution. No other module depends on uv's wording."""
    text = textwrap.dedent(output.partition("\n")[2].replace("cause:", "      ")).replace(PROJECT, "the request")
    one_line = " ".join(text.split())
    missing_version = re.match(r"Because there is no version of (\S+)", one_line)
    without_wheels = {}
    for name in re.findall(r"Wheels are required for `([^`]+)`", one_line):
        ranges = re.findall(rf"(?<![\w-]){re.escape(name)}(?:\[[^]]*])?((?:,?[<>=!~]=?[\w.*+!]*[\w*])+)", one_line)
        without_wheels[name] = [SpecifierSet(versions) for versions in ranges]
    return UvExplanation(
        text=text,
        words=frozenset(re.findall(r"[a-z0-9][a-z0-9-]*", one_line)),
        unknown=tuple(re.findall(r"([a-z0-9][a-z0-9-]*)\S* was not found in the package registry", one_line)),
        missing_version=missing_version[1] if missing_version else None,
        without_wheels=without_wheels,
        unparsable=tuple(re.findall(r"Metadata for `([^`]+)` \(v([^)]+)\) could not be parsed", one_line)),
    )
