"""Where each named source is for this user. A lock holds the names; only this module knows the addresses."""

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
from requests.utils import get_netrc_auth

from envbuild.errors import BadInput
from envbuild.locking.sources import http, settings
from envbuild.locking.sources.pages import IndexFile, files_on
from envbuild.model.lock import LockedFile
from envbuild.util.redact import redact

_SNAPSHOT_CONNECTIONS = 2  # the archive blocks those who ask for more
_PUBLIC = ("debian-public", "debian-archive")


def snapshot_moment(day: date) -> str:
    """The start of a day, as Debian's snapshot archive spells it."""
    return day.strftime("%Y%m%dT000000Z")


class Sources:
    """The addresses of the package sources, and one HTTP session for all of them."""

    def __init__(self, defaults: Mapping[str, str]) -> None:
        """`defaults` are the addresses in the matrix."""
        configured = {
            "pypi": [settings.python_index() or pypi_simple.PYPI_SIMPLE_ENDPOINT],
            "conda-forge": [settings.conda_channel() or rattler.Channel("conda-forge").base_url],
            "debian": settings.debian_mirrors(security=False),
            "debian-security": settings.debian_mirrors(security=True),
            "debian-public": [],
            "debian-archive": [],
            **{name: addresses.split() for name, addresses in defaults.items()},
        }
        snapshots = os.environ.get(http.variable_for("debian-snapshot"), "").strip()
        if snapshots and (snapshots != "none" or _chosen("debian", configured["debian"])):
            configured["debian-public"] = []  # the user has kept envbuild to servers of their own
        self._roots = {name: _chosen(name, addresses) for name, addresses in configured.items()}
        if not configured["debian-public"] or self._roots["debian-public"] != configured["debian-public"]:
            self._roots["debian-archive"] = _chosen("debian-archive", [])  # only if the user names it too
        strangers = [*configured["debian-public"], *configured["debian-archive"]]
        self.session = http.open_session((root for roots in self._roots.values() for root in roots), strangers)
        self._snapshot_turn = threading.Semaphore(_SNAPSHOT_CONNECTIONS)
        self._silent: set[str] = set()
        """The public mirrors that could not be connected to. Each file would otherwise wait for them again."""

    def root(self, source: str) -> str:
        """The address of a source that has just one, such as `pypi` or `pytorch/cu113`."""
        name, slash, below = source.partition("/")
        return self._roots[name][0] + slash + below

    def debian_roots(self, source: str, moment: str) -> list[str]:
        """The user's mirrors, then public ones, then Debian's archive of old releases, then a snapshot at `moment`."""
        public = [f"{root}/{source}" for name in _PUBLIC for root in self._roots[name] if root not in self._silent]
        snapshots = [f"{root}/archive/{source}/{moment}" for root in self._roots["debian-snapshot"]]
        return list(dict.fromkeys([*self._roots[source], *public, *snapshots]))

    def is_public_mirror(self, url: str) -> bool:
        """Whether an address is on a mirror of Debian that envbuild chose, which HTTPS gives no reason to trust."""
        return bool(self._roots_of(url, *_PUBLIC))

    def is_release_archive(self, url: str) -> bool:
        """Whether an address is in Debian's archive of old releases, whose lists are final and so have expired."""
        return bool(self._roots_of(url, "debian-archive"))

    @contextmanager
    def reaching(self, source: str, url: str) -> Iterator[None]:
        """As `http.reaching`, but it waits its turn at the snapshot archive, and notes a mirror that is silent."""
        is_snapshot = self._roots_of(url, "debian-snapshot")
        with self._snapshot_turn if is_snapshot else nullcontext(), http.reaching(source, url):
            try:
                yield
            except requests.ConnectionError:
                self._silent.update(self._roots_of(url, *_PUBLIC))
                raise

    def read(self, source: str, url: str) -> bytes:
        """A small file's own bytes."""
        with self.reaching(source, url), http.get(self.session, url) as response:
            return bytes(response.raw.read(decode_content=False))

    def _roots_of(self, url: str, *sources: str) -> list[str]:
        return [root for source in sources for root in self._roots.get(source, ()) if url.startswith(f"{root}/")]

    def project_files(self, source: str, project: str) -> list[IndexFile]:
        """What a Python index lists for a project, if anything. `source` may be the address of one of the user's."""
        name, root = ("index", source) if "://" in source else (source, self.root(source))
        url, headers = f"{root.rstrip('/')}/{canonicalize_name(project)}/", {"Accept": pypi_simple.ACCEPT_ANY}
        with http.reaching(name, url):
            response = http.read_whole(lambda: self.session.get(url, headers=headers, timeout=http.TIMEOUT))
            if response.status_code == 404:
                return []
            response.raise_for_status()
        try:
            return files_on(response, project)
        except (ValueError, msgspec.MsgspecError, pypi_simple.UnsupportedRepoVersionError) as error:
            raise http.unreachable(name, url, "the answer is not a page of a package index") from error

    def urls(self, file: LockedFile, snapshots: Mapping[str, str]) -> list[str]:
        """Where to look for a file, best first."""
        if file.source in snapshots:
            # A security update may be replaced within days, so the days before the moment are tried as well.
            day = date.fromisoformat((file.snapshot or snapshots[file.source])[:8])
            moments = [snapshot_moment(day - timedelta(days=days)) for days in range(3)]
            roots = dict.fromkeys(root for moment in moments for root in self.debian_roots(file.source, moment))
            return [f"{root}/{file.path}" for root in roots]
        if not file.from_python_index:
            return [file.url or f"{self.root(file.source)}/{file.path}"]
        listed = self.project_files(file.url or file.source, file.name)
        urls = [entry.url for entry in listed if entry.filename == file.path]
        if not urls:
            raise http.unreachable(file.source, file.path, "the index does not list this file")
        return urls

    def has_python_login(self, indexes: Iterable[str] = ()) -> bool:
        """Whether a login or a token goes to PyPI's mirror, to PyTorch's or to one of these further indexes."""
        addresses = [*self._roots["pypi"], *self._roots.get("pytorch", ()), *indexes]
        return any(redact(address) != address or get_netrc_auth(address) for address in addresses)


def _chosen(source: str, configured: list[str]) -> list[str]:
    """The addresses of a source: that in its environment variable, else those configured."""
    variable = http.variable_for(source)
    address = os.environ.get(variable, "").strip()
    if address == "none" and source.startswith("debian"):
        return []
    roots = [address.rstrip("/")] if address else [root.rstrip("/") for root in configured]
    for root in roots:
        try:
            parts = urlsplit(root)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise BadInput(
                f"The URL set for {source} is not an http:// or https:// URL. Correct it, or set {variable}."
            )
    return roots
