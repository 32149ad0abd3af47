"""HTTP as the user has set it up, with retries, and errors that never show a password."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry
from requests.utils import get_netrc_auth

from envbuild import __version__
from envbuild.errors import NetworkError
from envbuild.locking.sources import settings
from envbuild.util.redact import redact
from envbuild.util.tls import accept_common_private_cas

TIMEOUT = (15, 60)
"""Seconds to connect, and seconds of silence, before a request counts as failed."""

Answer = TypeVar("Answer")

_LONGEST_WAIT = 15
TRANSPORT_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


class Unreachable(NetworkError):
    """A package source does not give what it was asked for. `causes` has a sentence for each address tried."""

    def __init__(self, source: str, causes: Sequence[str]) -> None:
        step = f"Check the connection and HTTPS_PROXY, or set {variable_for(source)} to a mirror that you can reach."
        if source in ("index", "url"):  # the user's own address, which has no mirror
            step = "Check that URL, the connection and HTTPS_PROXY. Credentials for it go in ~/.netrc."
        super().__init__("\n".join([*causes, step]), source=source)
        self.causes = tuple(causes)


class _Retry(Retry):
    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        """The wait that the server asks for, up to a limit.

        Docker Hub asks for hours, and a message serves the user better.
        """
        return min(super().get_retry_after(response) or 0, _LONGEST_WAIT) or None


def open_session(addresses: Iterable[str], strangers: Sequence[str] = ()) -> requests.Session:
    """A session that sends each login found in `addresses` to its own host and to no other.

    Addresses below `strangers` do not get even the `default` login of ~/.netrc.
    """
    accept_common_private_cas()
    # uv and rattler read these variables too, so one setting serves all three clients.
    if (proxy := settings.proxy()) and not getproxies().keys() & {"http", "https", "all"}:
        os.environ.update(HTTP_PROXY=proxy, HTTPS_PROXY=proxy)
    if bundle := settings.certificates():
        os.environ["SSL_CERT_DIR" if os.path.isdir(bundle) else "SSL_CERT_FILE"] = bundle  # noqa: PTH112
    logins = {
        (parts.hostname, parts.port): (unquote(parts.username), unquote(parts.password or ""))
        for parts in map(urlsplit, addresses)
        if parts.username
    }

    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        url = request.url or ""
        if url.startswith(tuple(f"{root}/" for root in strangers)):
            return request
        parts = urlsplit(url)
        login = logins.get((parts.hostname, parts.port)) or get_netrc_auth(url)
        return requests.auth.HTTPBasicAuth(*login)(request) if login else request

    session = requests.Session()
    session.auth = sign
    session.verify = bundle or True
    session.headers["User-Agent"] = f"envbuild/{__version__}"
    retry = _Retry(
        total=4,
        connect=2,
        other=1,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        allowed_methods=None,  # what a registry is sent by POST is safe to repeat too
        raise_on_status=False,
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry, pool_maxsize=16))
    return session


def get(session: requests.Session, url: str, start: int = 0) -> requests.Response:
    """A successful response for the file's own bytes, not yet read. The server may ignore `start`."""
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    response = session.get(url, headers=headers, timeout=TIMEOUT, stream=True)
    if not response.ok:
        response.close()
        response.raise_for_status()
    return response


def read_whole(read: Callable[[], Answer]) -> Answer:
    """Ask again for an answer that breaks off. The session retries only until the headers have come."""
    for _ in range(2):
        with suppress(requests.exceptions.ChunkedEncodingError):
            return read()
    return read()


@contextmanager
def reaching(source: str, url: str) -> Iterator[None]:
    """Turn a failure of the connection into an error that names the source."""
    try:
        yield
    except TRANSPORT_ERRORS as error:
        raise unreachable(source, url, describe(error)) from error


def variable_for(source: str) -> str:
    """The environment variable that gives a source's address."""
    return "ENVBUILD_" + source.partition("/")[0].upper().replace("-", "_")


def unreachable(source: str, url: str, cause: str) -> Unreachable:
    """The error for one address of a source."""
    return Unreachable(source, [f"Cannot get {redact(url)} from {source}: {redact(cause)}."])


def nowhere(source: str, failures: Sequence[Unreachable]) -> Unreachable:
    """One error for all the addresses that were tried."""
    causes = [cause for failure in failures for cause in failure.causes]
    return Unreachable(source, causes or [f"No URL is set for {source}."])


def describe(error: Exception) -> str:
    """Why a request failed, in a few words that hold no URL."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = f"the server answered {error.response.status_code} {error.response.reason}"
        return status + (" (check the credentials)" if error.response.status_code in (401, 403) else "")
    if isinstance(error, requests.exceptions.SSLError):
        said = re.search(r"\[(?:SSL|X509)[^\]]*\] ([ -~]+?)\.? \(_ssl\.c", str(error))
        reason = ": " + said[1].replace("\\", "") if said else ""
        return (
            f"no trusted TLS connection could be made{reason} (REQUESTS_CA_BUNDLE names your company's CA certificates)"
        )
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy does not connect to it"
    for sign, cause in (
        ("NameResolutionError", "its name does not resolve"),
        ("refused", "the connection was refused"),
        ("timed out", "it does not answer"),
    ):
        if sign in str(error):
            return cause
    return "the connection broke"
