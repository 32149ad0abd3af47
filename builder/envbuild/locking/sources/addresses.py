"""Maps the names of package sources, such as `pypi` and `debian`, to this user's URLs.

A lock records only the names, so that the same lock works with any mirror.
"""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import date, timedelta
from urllib.parse import urlsplit

import msgspec
import pypi_simple
import rattler
import requests
from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.locking.sources import http, settings
from envbuild.locking.sources.network import NetworkSettings
from envbuild.locking.sources.pages import IndexFile, parse_page
from envbuild.model.lock import LockedFile
from envbuild.util.redact import redact

_SNAPSHOT_CONNECTIONS = 2  # Debian's snapshot archive blocks clients that open more
_PUBLIC = ("debian-public", "debian-archive")


def snapshot_timestamp(day: date) -> str:
    """Format the start of a day as a timestamp of Debian's snapshot archive."""
    return day.strftime("%Y%m%dT000000Z")


class Sources:
    """The URLs of the package sources, and one HTTP session for all of them.

    `defaults` holds the matrix's URLs. `env` holds the environment variables that configure mirrors, proxies and
    certificates, such as ENVBUILD_PYPI, PIP_INDEX_URL and HTTPS_PROXY. `env` defaults to `os.environ`.
    """

    def __init__(self, defaults: Mapping[str, str], env: Mapping[str, str] | None = None) -> None:
        env = os.environ if env is None else env
        configured = {
            "pypi": [settings.python_index(env) or pypi_simple.PYPI_SIMPLE_ENDPOINT],
            "conda-forge": [settings.conda_channel(env) or rattler.Channel("conda-forge").base_url],
            "debian": settings.debian_mirrors(security=False),
            "debian-security": settings.debian_mirrors(security=True),
            "debian-public": [],
            "debian-archive": [],
            **{name: urls.split() for name, urls in defaults.items()},
        }
        snapshot = env.get(http.variable_for("debian-snapshot"), "").strip()
        if snapshot and (snapshot != "none" or _root_urls("debian", configured["debian"], env)):
            configured["debian-public"] = []  # the user has restricted envbuild to their own servers
        self._roots = {name: _root_urls(name, urls, env) for name, urls in configured.items()}
        if not configured["debian-public"] or self._roots["debian-public"] != configured["debian-public"]:
            self._roots["debian-archive"] = _root_urls("debian-archive", [], env)  # used only if the user sets it too
        untrusted = [*configured["debian-public"], *configured["debian-archive"]]
        self.network = NetworkSettings(env)
        all_roots = [root for roots in self._roots.values() for root in roots]
        self.session = http.open_session(all_roots, untrusted, self.network)
        self._snapshot_connections = threading.Semaphore(_SNAPSHOT_CONNECTIONS)
        self._dead_mirrors: set[str] = set()
        """The public mirrors that accepted no connection. Skipping them saves a timeout for each later file."""

    def root(self, source: str) -> str:
        """Return the base URL of a source that has only one, such as `pypi` or `pytorch/cu113`."""
        name, slash, path = source.partition("/")
        return self._roots[name][0] + slash + path

    def debian_roots(self, source: str, timestamp: str) -> list[str]:
        """Return the base URLs to try for a Debian source.

        The order is the user's mirrors, public mirrors, the archive of old releases, and the snapshot at `timestamp`.
        """
        mirrors = [root for name in _PUBLIC for root in self._roots[name] if root not in self._dead_mirrors]
        snapshots = [f"{root}/archive/{source}/{timestamp}" for root in self._roots["debian-snapshot"]]
        return list(dict.fromkeys([*self._roots[source], *(f"{root}/{source}" for root in mirrors), *snapshots]))

    def is_public_mirror(self, url: str) -> bool:
        """Return whether a URL is on a public Debian mirror. The user did not choose these, so they are untrusted."""
        return bool(self._roots_containing(url, *_PUBLIC))

    def is_release_archive(self, url: str) -> bool:
        """Return whether a URL is in Debian's archive of old releases, whose indexes are past their expiry date."""
        return bool(self._roots_containing(url, "debian-archive"))

    @contextmanager
    def reaching(self, source: str, url: str) -> Iterator[None]:
        """Wrap a request: convert its failures, limit connections to the snapshot archive, and record dead mirrors."""
        is_snapshot = self._roots_containing(url, "debian-snapshot")
        with self._snapshot_connections if is_snapshot else nullcontext(), http.reaching(source, url):
            try:
                yield
            except requests.ConnectionError:
                self._dead_mirrors.update(self._roots_containing(url, *_PUBLIC))
                raise

    def read(self, source: str, url: str) -> bytes:
        """Download a small file into memory, without decompressing it."""
        with self.reaching(source, url), http.get(self.session, url) as response:
            return bytes(response.raw.read(decode_content=False))

    def project_files(self, source: str, project: str) -> list[IndexFile]:
        """Return the files that a Python index lists for a project. `source` is a source's name or an index's URL."""
        name, root = ("index", source) if "://" in source else (source, self.root(source))
        url, headers = f"{root.rstrip('/')}/{canonicalize_name(project)}/", {"Accept": pypi_simple.ACCEPT_ANY}
        with http.reaching(name, url):
            response = http.retry_truncated(lambda: self.session.get(url, headers=headers, timeout=http.TIMEOUT))
            if response.status_code == 404:
                return []
            response.raise_for_status()
        try:
            return parse_page(response, project)
        except (ValueError, msgspec.MsgspecError, pypi_simple.UnsupportedRepoVersionError) as error:
            raise http.unreachable(name, url, "the response is not a page of a package index") from error

    def urls(self, file: LockedFile, snapshots: Mapping[str, str]) -> list[str]:
        """Return the URLs from which a locked file may be downloaded, in the order to try them."""
        if file.source in snapshots:
            # A security update may be replaced within days, so the snapshots of the two days before are tried too.
            day = date.fromisoformat((file.snapshot or snapshots[file.source])[:8])
            timestamps = [snapshot_timestamp(day - timedelta(days=days)) for days in range(3)]
            roots = [root for timestamp in timestamps for root in self.debian_roots(file.source, timestamp)]
            return [f"{root}/{file.path}" for root in dict.fromkeys(roots)]
        if not file.from_python_index:
            return [file.url or f"{self.root(file.source)}/{file.path}"]
        listed = self.project_files(file.url or file.source, file.name)
        urls = [entry.url for entry in listed if entry.filename == file.path]
        if not urls:
            raise http.unreachable(file.source, file.path, "the index does not list this file")
        return urls

    def has_python_credentials(self, indexes: Iterable[str] = ()) -> bool:
        """Return whether credentials are sent to the PyPI mirror, the PyTorch mirror or any URL in `indexes`."""
        urls = [*self._roots["pypi"], *self._roots.get("pytorch", ()), *indexes]
        return any(redact(url) != url or self.network.netrc_credentials(url) for url in urls)

    def _roots_containing(self, url: str, *sources: str) -> list[str]:
        return [root for source in sources for root in self._roots.get(source, ()) if url.startswith(f"{root}/")]


def _root_urls(source: str, configured: list[str], env: Mapping[str, str]) -> list[str]:
    """Return the URL in a source's ENVBUILD_* variable if that is set, and otherwise the `configured` URLs."""
    variable = http.variable_for(source)
    override = env.get(variable, "").strip()
    if override == "none" and source.startswith("debian"):
        return []
    roots = [root.rstrip("/") for root in ([override] if override else configured)]
    if not all(map(_is_http_url, roots)):
        raise BadInput(f"The URL set for {source} is not an http:// or https:// URL. Correct it, or set {variable}.")
    return roots


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False
