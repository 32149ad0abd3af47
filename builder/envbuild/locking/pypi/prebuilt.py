"""Finds the wheels that a package's publisher builds for particular framework and CUDA versions, outside PyPI."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import requests
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version
from pypi_simple import RepositoryPage

from envbuild.errors import NetworkError
from envbuild.locking.direct import pin
from envbuild.locking.pypi.facts import MatrixFacts
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.sources import http
from envbuild.locking.sources.pages import filename_in
from envbuild.matrix.packages import SourceRule
from envbuild.matrix.versions import major, minor
from envbuild.model.lock import LockedFile
from envbuild.util.reporter import Reporter

_NOT_FOUND = (403, 404)  # a storage bucket that forbids listing answers 403 for a missing file


def find_prebuilt_wheel(
    sdist: LockedFile, facts: MatrixFacts, indexes: PythonIndexes, *, kept: Sequence[LockedFile], reporter: Reporter
) -> LockedFile | None:
    """Return the publisher's wheel of the same release as `sdist` for this environment, or None if there is none.

    A URL that a file in `kept` came from is reused without a request.
    """
    rules, release = facts.source_rules(sdist.name), f"{sdist.name} {sdist.version}"
    if not any(rule.pages or rule.wheels for rule in rules):
        return None
    if any(rule.broken_wheels and sdist.version in rule.broken_wheels for rule in rules):
        reporter.warn(
            f"The prebuilt wheel of {release} does not import with {facts.environment.description}, "
            "so the package is built from source."
        )
        return None
    try:
        for url in _candidate_urls(sdist, rules, facts, indexes):
            if any(file.url == url for file in kept) or _get(url, indexes) is not None:
                return replace(pin(url, indexes.sources, indexes.cache, kept), name=sdist.name, version=sdist.version)
    except NetworkError as error:
        cause = error.message.partition("\n")[0]
        reporter.warn(f"{cause} So {sdist.name} is locked as source, and not as its publisher's prebuilt wheel.")
        return None
    reporter.note(f"{release} has no wheel for {facts.environment.description}, so it is built from source.")
    return None


def _candidate_urls(
    sdist: LockedFile, rules: Sequence[SourceRule], facts: MatrixFacts, indexes: PythonIndexes
) -> Iterator[str]:
    cuda = facts.environment.cuda
    placeholders = {name: minor(version) for name, version in facts.framework_versions.items()} | {
        "name": sdist.name.replace("-", "_"),
        "version": sdist.version,
        "python": "cp" + indexes.python.replace(".", ""),
        "device": f"cu{cuda.replace('.', '')}" if cuda else "cpu",
    }
    placeholders |= {name: value for rule in rules for name, value in rule.words.items()}
    for rule in rules:
        for page in rule.pages:
            yield from _wheels_on_page(page.format_map(placeholders), sdist, indexes)
        if cuda:
            same_major = [toolkit for toolkit in rule.built_with if major(toolkit) == major(cuda)]
            for digits in dict.fromkeys(toolkit.replace(".", "") for toolkit in (cuda, major(cuda), *same_major)):
                yield from (wheel.format_map(placeholders | {"device": f"cu{digits}"}) for wheel in rule.wheels)


def _wheels_on_page(page: str, sdist: LockedFile, indexes: PythonIndexes) -> list[str]:
    """Return the links on an HTML page that point to wheels of `sdist`'s release for this Python, best first."""
    content = _get(page, indexes, read=True)
    links = [link.url.partition("#")[0] for link in RepositoryPage.from_html(content or b"", base_url=page).links]
    usable = [url for url in links if _is_wheel_of(url, sdist) and indexes.rank(filename_in(url)) is not None]
    return sorted(usable, key=lambda url: indexes.rank(filename_in(url)) or 0)


def _is_wheel_of(url: str, sdist: LockedFile) -> bool:
    try:
        name, version, _, _ = parse_wheel_filename(filename_in(url))
    except InvalidWheelFilename:
        return False
    return name == canonicalize_name(sdist.name) and Version(version.public) == Version(sdist.version)


def _get(url: str, indexes: PythonIndexes, *, read: bool = False) -> bytes | None:
    """Return the content at a URL, or None if there is no such file. If `read` is false, a file gives empty bytes."""
    with http.reaching("url", url):
        try:
            with http.get(indexes.sources.session, url) as response:
                return response.content if read else b""
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code in _NOT_FOUND:
                return None
            raise
