"""Verifies Debian's signature on a Release file, even on a machine that has neither GnuPG nor Debian's keys."""

import functools
import hashlib
import io
from contextlib import suppress
from pathlib import Path

import pysequoia
from debian.debfile import DebFile

from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock import LockedFile

_KEYRING = "usr/share/keyrings/debian-archive-keyring.gpg"
_SYSTEM_KEYRING = Path("/", _KEYRING)
_PACKAGE = LockedFile(
    "debian-archive-keyring",
    "2023.3+deb12u2",
    "debian",
    "pool/main/d/debian-archive-keyring/debian-archive-keyring_2023.3+deb12u2_all.deb",
    size=178572,
    sha256="f699e2f88dca05212f2a452b58475f2993cb6993dfbafb1d0205a3291eb8b4b8",
)
_SNAPSHOTS = {"debian": "20261231T000000Z"}


def verify_signature(signed: bytes, sources: Sources) -> bytes | None:
    """Return the part of a file that Debian signed, or None if the file has no valid signature from Debian.

    Debian signs with several keys. As in apt, a signature by one known key is enough.
    """
    if not _SYSTEM_KEYRING.is_file():
        return _verify(signed, _download_keyring(sources))
    with suppress(http.Unreachable):  # Ubuntu's copy of the keyring may be older than the suite
        return _verify(signed, _SYSTEM_KEYRING.read_bytes()) or _verify(signed, _download_keyring(sources))
    return None


def _verify(signed: bytes, keyring: bytes) -> bytes | None:
    try:
        keys = pysequoia.Cert.split_bytes(keyring)
        return pysequoia.verify(bytes=signed, store=lambda _: keys).bytes
    except RuntimeError:
        return None


@functools.cache
def _download_keyring(sources: Sources) -> bytes:
    """Download Debian's keyring. Its hash is pinned, so it can safely come from the mirror that is being verified."""
    failures = []
    for url in sources.urls(_PACKAGE, _SNAPSHOTS):
        try:
            package = sources.read("debian", url)
        except http.Unreachable as error:
            failures.append(error)
            continue
        if hashlib.sha256(package).hexdigest() == _PACKAGE.sha256:
            return DebFile(fileobj=io.BytesIO(package)).data.get_content(_KEYRING) or b""
        failures.append(http.unreachable("debian", url, "the file has the wrong hash, so these are not Debian's keys"))
    raise http.all_unreachable("debian", failures)
