"""Converts one conda match spec, such as `numpy=1.21`, to a requirement with PEP 440 versions."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import MAX_CHARACTERS
from envbuild.project.readers.ranges import PARTLY_TAKEN, any_of
from envbuild.util.redact import redact

NOT_FROM_CHANNELS = "packages come from PyPI, not from a conda channel"

_PUBLIC_CHANNELS = {"anaconda", "conda-forge", "default", "defaults", "main", "nodefaults", "nvidia", "pytorch"}
_FILE = re.compile(r"\w+://\S+/([^/]+)-([^/-]+)-([^/-]+)\.(?:tar\.bz2|conda)(?:#\w+)?")
_SPEC = re.compile(
    r"(?:(?P<channel>\S+)::)?(?P<name>[\w.+-]++) ?(?P<versions>(?:[=<>!~]*[\w.*+!]+)(?:[,|][=<>!~]*[\w.*+!]+)*)?"
    r"(?:[= ](?P<build>[\w.*+]+))?(?:\[(?P<keys>[^]]*)])?"
)
_CLAUSE = re.compile(r"([=<>!~]*)v?(.*?)(\.?\*|\.x)?")


def is_public_channel(channel: str) -> bool:
    """Return whether a channel is a well-known public one, whose Python packages are also on PyPI."""
    return channel.rstrip("/").rpartition("/")[2] in _PUBLIC_CHANNELS


def add_spec(findings: DependencyFiles, location: Location, text: str, *, conda: bool = True) -> None:
    """Parse a conda match spec and add it to `findings`. If `conda` is false, the name is treated as a PyPI name."""
    if file := _FILE.fullmatch(text[:MAX_CHARACTERS]):
        text = "=".join(file.groups())
    text = re.sub(r" ?([=<>!~,|]+) ?", r"\1", " ".join(text.split()))
    if len(text) > MAX_CHARACTERS or not (match := _SPEC.fullmatch(text)):
        raise BadInput.at(
            location,
            f"`{location.text}` is not a conda package. Write one like numpy=1.21, and put pip's lines under `- pip:`.",
        )
    keys = dict(re.findall(r"(version|build)=[\"']?([^\"'\s]+?)[\"']?(?:,(?=[a-z])|$)", match["keys"] or ""))
    build, wanted = match["build"] or keys.get("build", ""), match["versions"] or keys.get("version", "")
    if re.fullmatch(r"(?!v\d)[a-z][\w.-]+", wanted) and " " in text:
        raise BadInput.at(
            location, f"`{location.text}` is two packages. Give each a line of its own that starts with `- `."
        )
    wanted, _, local = wanted.partition("+")
    ranges = [_pep440(alternative, exact=bool(build) and "*" not in build) for alternative in wanted.split("|")]
    versions = None
    if None not in ranges:
        union = any_of([alternative or "" for alternative in ranges])
        versions = str(SpecifierSet(union.versions))
        if not union.is_whole:
            findings.change(location, PARTLY_TAKEN)
    findings.add(
        Dependency(
            location,
            re.sub(r"(?<=.)[_.]+", "-", match["name"].lower()),
            versions or "",
            variant=build or (local and f"+{local}"),
            channel=redact(match["channel"] or ""),
            conda=conda and build != "pypi_0",  # how conda lists what pip installed
            origin=None
            if versions is not None
            else "this conda version has no equivalent on PyPI, so any version is allowed",
        )
    )


def _pep440(text: str, *, exact: bool) -> str | None:
    """Convert a conda version range to PEP 440, or return None if that is impossible.

    `=1.2` means any 1.2 release, unless `exact` is true.
    """
    clauses = []
    for clause in filter(None, text.split(",")):
        match = _CLAUSE.fullmatch(clause)
        assert match
        operator, version, star = match.groups()
        if not version:
            continue
        if operator in ("", "=", "==", "!="):
            short = operator in ("", "=") and not exact and re.fullmatch(r"\d+(\.\d+)?", version)
            clauses.append(f"{'!=' if operator == '!=' else '=='}{version}{'.*' if star or short else ''}")
        else:
            clauses.append(operator + version)
    try:
        return str(SpecifierSet(",".join(clauses)))
    except InvalidSpecifier:
        return None
