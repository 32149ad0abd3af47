"""Solves for conda packages with rattler.

rattler takes a CA bundle only from the environment of its process. It accepts a proxy as an argument, but not together
with the middleware that keeps credentials out of its cache. So where those settings differ from envbuild's own
environment, this file runs as a script in a child process. The script reads a `CondaQuery` from standard input and
prints a `CondaResult`, both as JSON. It imports nothing from envbuild, so that it starts quickly.
"""

import asyncio
import sys
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
import rattler
from rattler.exceptions import GatewayError, SolverError
from rattler.networking import AddHeadersMiddleware, AuthenticationMiddleware, MirrorMiddleware, RetryMiddleware

_TIMEOUT = 300


class CondaChannel(msgspec.Struct, frozen=True):
    url: str
    """The channel's URL, which may contain a password or a token."""
    public_url: str
    """The same URL without its secrets. rattler writes the URL that it is given into its cache."""
    cache_directory: str


class CondaQuery(msgspec.Struct, frozen=True):
    channel: CondaChannel
    subdir: str
    virtual_packages: dict[str, str]
    """The versions of the system's components, such as `__glibc`."""
    specs: list[str]
    preferred: dict[str, str]
    """The sha256 of the file to keep for each package name, if the specs allow that file."""


class CondaRecord(msgspec.Struct, frozen=True):
    name: str
    version: str
    subdir: str
    filename: str
    size: int | None
    sha256: str | None
    depends: list[str]


class CondaResult(msgspec.Struct, frozen=True):
    """The chosen packages, or else rattler's message for one of two kinds of failure."""

    records: list[CondaRecord] = []
    fetch_error: str | None = None
    conflict: str | None = None


def open_gateway(channel: CondaChannel) -> rattler.Gateway:
    """Return a reader of the channel's index that adds the channel's secrets to each request."""
    parts = urlsplit(channel.url)
    without_password = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def authorization(host: str, path: str) -> dict[str, str] | None:
        if "@" not in parts.netloc or host.strip("[]") != parts.hostname:
            return None
        credentials = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        return {"Authorization": f"Basic {b64encode(credentials.encode()).decode()}"}

    client = rattler.Client(
        [
            RetryMiddleware(),
            MirrorMiddleware({f"{channel.public_url}/": [f"{without_password}/"]}),  # restores a token in the path
            AddHeadersMiddleware(authorization),
            AuthenticationMiddleware(),  # reads ~/.netrc, and credentials that conda's own tools have stored
        ],
        timeout=_TIMEOUT,
    )
    return rattler.Gateway(cache_dir=Path(channel.cache_directory), client=client)


def solve(query: CondaQuery, gateway: rattler.Gateway) -> CondaResult:
    """Choose the packages for a query, in this process."""
    try:
        return CondaResult([_to_record(record) for record in asyncio.run(_solve(query, gateway))])
    except GatewayError as error:
        return CondaResult(fetch_error=str(error))
    except SolverError as error:
        return CondaResult(conflict=str(error))


async def _solve(query: CondaQuery, gateway: rattler.Gateway) -> list[rattler.RepoDataRecord]:
    channels = [rattler.Channel(query.channel.public_url)]
    subdirs = [rattler.Subdir(query.subdir), rattler.Subdir("noarch")]
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in query.virtual_packages.items()
    ]
    listed = await gateway.query(channels, subdirs, list(query.preferred), recursive=False)
    hashes = set(map(bytes.fromhex, query.preferred.values()))
    return await rattler.solve(
        channels,
        [rattler.MatchSpec(spec) for spec in query.specs],
        gateway=gateway,
        platforms=subdirs,
        locked_packages=[record for records in listed for record in records if record.sha256 in hashes],
        virtual_packages=system,
    )


def _to_record(record: rattler.RepoDataRecord) -> CondaRecord:
    return CondaRecord(
        name=record.name.normalized,
        version=str(record.version),
        subdir=str(record.subdir),
        filename=str(record.file_name),
        size=record.size,
        sha256=record.sha256.hex() if record.sha256 else None,
        depends=list(record.depends),
    )


def _main() -> None:
    query = msgspec.json.decode(sys.stdin.buffer.read(), type=CondaQuery)
    sys.stdout.buffer.write(msgspec.json.encode(solve(query, open_gateway(query.channel))))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main()
