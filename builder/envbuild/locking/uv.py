"""Resolving Python requirements with uv, for another Python than the host's, without running any package's code."""

import os
import re
import sys
import tempfile
import textwrap
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from uv import find_uv_bin

from envbuild.cache.content import WRITE_FAULTS, unwritable
from envbuild.cache.indexes import uv_cache
from envbuild.errors import Conflict, EnvbuildError
from envbuild.locking.indexes import PythonIndexes, filename_in
from envbuild.locking.names import parse
from envbuild.locking.problem import USUAL, Problem
from envbuild.locking.sources import http
from envbuild.locking.sources.pages import IndexFile
from envbuild.locking.uv_project import PROJECT, address_of, write_project
from envbuild.model.platform import LINUX_AMD64
from envbuild.util import process
from envbuild.util.redact import redact

_GLIBC_TARGETS = (17, 28, *range(31, 41))


@dataclass(frozen=True)
class Package:
    """A release that uv chose."""

    name: str
    version: str
    wheels: list[IndexFile]
    """Empty for one that was offered as a stand-in."""


@dataclass(frozen=True)
class Explanation:
    """Why uv found no solution."""

    text: str
    words: frozenset[str]
    """Every word that could be a package's name."""
    unknown: tuple[str, ...]
    """Packages that no index lists."""
    absent: str | None
    """A requirement that no release satisfies, where that is all."""
    wheelless: dict[str, list[SpecifierSet]]
    """Packages that failed for want of a wheel, with the ranges of their versions that were at issue."""
    unparsed: tuple[tuple[str, str], ...]
    """The name and version of wheels that were passed over for their metadata."""
    doubtful: tuple[str, ...] = ()
    """Packages that no index lists either, and that may not be needed."""


class Unsatisfiable(Conflict):
    """No set of packages satisfies a problem."""

    explanation: Explanation


def solve(problem: Problem, indexes: PythonIndexes) -> list[Package]:
    pylock = tomllib.loads(_compile(problem, indexes, "pylock.toml"))
    return [_package(entry) for entry in pylock.get("packages", [])]


def dependencies(problem: Problem, indexes: PythonIndexes) -> dict[str, list[str]]:
    """What each package of the solution requires, by name. uv tells this only in a requirements file."""
    try:
        pins = _compile(problem, indexes, "pins.txt", "--offline")  # solving has just put it all into uv's cache
    except EnvbuildError:
        pins = _compile(problem, indexes, "pins.txt")
    needs: dict[str, list[str]] = {}
    for name, users in re.findall(r"(?m)^([a-z0-9][a-z0-9-]*).*# via (.*)$", pins):
        for user in users.split(", "):
            needs.setdefault(user, []).append(name)
    return needs


def _compile(problem: Problem, indexes: PythonIndexes, output: str, *options: str) -> str:
    glibc = max(target for target in _GLIBC_TARGETS if target <= indexes.glibc)
    command = [
        *(find_uv_bin(), "pip", "compile", "pyproject.toml", "--constraints", "constraints.txt"),
        *("--python", sys.executable, "--python-version", indexes.markers["python_full_version"]),
        *("--python-platform", f"{LINUX_AMD64.machine}-manylinux_2_{glibc}", "--output-file", output),
        *("--no-build", "--find-links", "stand-ins", "--annotation-style", "line"),
        *("--config-file", "uv.toml", "--no-python-downloads", "--quiet", "--color", "never", *options),
    ]
    if problem.as_of:
        command += ["--exclude-newer", f"{problem.as_of}T23:59:59Z"]
        for name in dict.fromkeys([*problem.undated, *problem.later, *problem.earlier, *problem.routes.only]):
            day = problem.last_day(name)
            command.append(f"--exclude-newer-package={name}={f'{day}T23:59:59Z' if day else 'false'}")
    # The user's other uv settings would make the lock depend on the machine. A login stays off the command line.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    variables |= {"UV_DEFAULT_INDEX": indexes.sources.root(USUAL), "UV_HTTP_TIMEOUT": "120", "UV_NO_WRAP": "1"}
    # uv would write a login into its cache, so then the cache goes with the directory.
    has_login = indexes.sources.has_python_login(problem.routes.private)
    command += ["--cache-dir", "cache" if has_login else str(uv_cache(indexes.cache.root))]
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        write_project(Path(directory), problem, indexes.sources, indexes.restated.values())
        done = process.run(command, cwd=directory, env=variables)
        if done.returncode:
            raise _failure(redact(done.stderr.strip()), problem, indexes)
        return Path(directory, output).read_text(encoding="utf-8")


def explain(output: str) -> Explanation:
    """Read what uv printed on finding no solution. Nothing else reads its words."""
    text = textwrap.dedent(output.partition("\n")[2].replace("cause:", "      ")).replace(PROJECT, "the request")
    said = " ".join(text.split())
    absent = re.match(r"Because there is no version of (\S+)", said)
    wheelless = {}
    for name in re.findall(r"Wheels are required for `([^`]+)`", said):
        ranges = re.findall(rf"(?<![\w-]){re.escape(name)}(?:\[[^]]*])?((?:,?[<>=!~]=?[\w.*+!]*[\w*])+)", said)
        wheelless[name] = [SpecifierSet(versions) for versions in ranges]
    return Explanation(
        text=text,
        words=frozenset(re.findall(r"[a-z0-9][a-z0-9-]*", said)),
        unknown=tuple(re.findall(r"([a-z0-9][a-z0-9-]*)\S* was not found in the package registry", said)),
        absent=absent[1] if absent else None,
        wheelless=wheelless,
        unparsed=tuple(re.findall(r"Metadata for `([^`]+)` \(v([^)]+)\) could not be parsed", said)),
    )


def _package(entry: dict[str, Any]) -> Package:
    wheels = [
        IndexFile(filename_in(wheel["url"]), wheel["url"], wheel.get("hashes", {}), size=wheel.get("size"))
        for wheel in entry.get("wheels", ())
        if wheel.get("url", "").startswith("http")
    ]
    return Package(entry["name"], entry["version"], wheels)


def _failure(output: str, problem: Problem, indexes: PythonIndexes) -> EnvbuildError:
    if fault := WRITE_FAULTS.search(output):
        return unwritable(indexes.cache.root, fault[0])
    if "No solution found" in output and "Failed to read from zip file" in output:
        cause = "what it sends for a wheel is not a wheel, as when a proxy asks for a login"
        return http.unreachable(USUAL, indexes.sources.root(USUAL), cause)
    if "No solution found" in output:
        explanation = explain(output)
        if explanation.wheelless:  # uv then goes back through old releases, which may need what is long gone
            asked = {parse(text).name for text in problem.requirements}
            unasked = tuple(name for name in explanation.unknown if name not in asked)
            explanation = replace(explanation, unknown=tuple(sorted(asked & {*explanation.unknown})), doubtful=unasked)
        dated = f" as of {problem.as_of}" if problem.as_of else ""
        failure = Unsatisfiable(
            f"No set of Python packages for Python {indexes.python}{dated} satisfies "
            f"{', '.join(problem.requirements)}. Try another --python or another patch release.\n{explanation.text}"
        )
        failure.explanation = explanation
        return failure
    routes, sources = problem.routes, indexes.sources
    others = [index for index in (*routes.only.values(), *routes.order) if index != USUAL]
    index = next((index for index in others if redact(address_of(index, sources)).rstrip("/") in output), USUAL)
    source = "index" if "://" in index else index
    return http.unreachable(source, address_of(index, sources), f"uv reports: {' '.join(output.split())}")
