"""Wheels that a package's maker builds for one framework and CUDA, and publishes outside PyPI."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import requests
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version
from pypi_simple import RepositoryPage

from envbuild.errors import NetworkError
from envbuild.locking.direct import pin
from envbuild.locking.facts import Facts
from envbuild.locking.indexes import PythonIndexes, filename_in
from envbuild.locking.sources import http
from envbuild.matrix.packages import SourceRule
from envbuild.matrix.versions import major, minor
from envbuild.model.lock import LockedFile
from envbuild.util.reporter import Reporter

_ABSENT = (403, 404)  # a bucket that may not be listed answers 403 for a file that it lacks


def makers_wheel(
    source: LockedFile, facts: Facts, indexes: PythonIndexes, *, kept: Sequence[LockedFile], reporter: Reporter
) -> LockedFile | None:
    """Return the wheel of this very release that fits the environment, if any. `kept` are an earlier lock's."""
    rules = facts.source_rules(source.name)
    if not any(rule.pages or rule.wheels for rule in rules):
        return None
    if any(rule.broken_wheels and source.version in rule.broken_wheels for rule in rules):
        reporter.warn(
            f"The prebuilt wheel of {source.name} {source.version} does not import with "
            f"{facts.environment.description}, so it is built from source."
        )
        return None
    try:
        for url in _addresses(source, rules, facts, indexes):
            if any(file.url == url for file in kept) or _get(url, indexes) is not None:
                return replace(pin(url, indexes.sources, indexes.cache, kept), name=source.name, version=source.version)
    except NetworkError as error:
        cause = error.message.partition("\n")[0]
        reporter.warn(f"{cause} So {source.name} is locked as source, and not as its maker's prebuilt wheel.")
        return None
    reporter.note(f"The maker of {source.name} {source.version} has no wheel for {facts.environment.description}.")
    return None


def _addresses(source: LockedFile, rules: Sequence[SourceRule], facts: Facts, indexes: PythonIndexes) -> Iterator[str]:
    cuda = facts.environment.cuda
    words = {name: minor(version) for name, version in facts.releases.items()} | {
        "name": source.name.replace("-", "_"),
        "version": source.version,
        "python": "cp" + indexes.python.replace(".", ""),
        "device": f"cu{cuda.replace('.', '')}" if cuda else "cpu",
    }
    words |= {name: value for rule in rules for name, value in rule.words.items()}
    for rule in rules:
        for page in rule.pages:
            yield from _listed(page.format_map(words), source, indexes)
        if cuda:
            same_major = [one for one in rule.built_with if major(one) == major(cuda)]
            for digits in dict.fromkeys(one.replace(".", "") for one in (cuda, major(cuda), *same_major)):
                yield from (wheel.format_map(words | {"device": f"cu{digits}"}) for wheel in rule.wheels)


def _listed(page: str, source: LockedFile, indexes: PythonIndexes) -> list[str]:
    """Return the wheels of a release that a page of links has for this Python, the best first."""
    content = _get(page, indexes, read=True)
    links = [link.url.partition("#")[0] for link in RepositoryPage.from_html(content or b"", base_url=page).links]
    fitting = [url for url in links if _is_wheel_of(url, source) and indexes.rank(filename_in(url)) is not None]
    return sorted(fitting, key=lambda url: indexes.rank(filename_in(url)) or 0)


def _is_wheel_of(url: str, source: LockedFile) -> bool:
    try:
        name, version, _, _ = parse_wheel_filename(filename_in(url))
    except InvalidWheelFilename:
        return False
    return name == canonicalize_name(source.name) and Version(version.public) == Version(source.version)


def _get(url: str, indexes: PythonIndexes, *, read: bool = False) -> bytes | None:
    """Return what is at an address, or None if the site says that nothing is. Without `read`, only look."""
    with http.reaching("url", url):
        try:
            with http.get(indexes.sources.session, url) as response:
                return response.content if read else b""
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code in _ABSENT:
                return None
            raise
