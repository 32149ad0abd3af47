"""HTTP requests with retries and the user's network settings, and error messages that never show a password."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Final, TypeVar
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry

from envbuild import __version__
from envbuild.errors import NetworkError
from envbuild.locking.sources.network import NetworkSettings
from envbuild.util.redact import redact
from envbuild.util.tls import accept_common_private_cas

T = TypeVar("T")

TIMEOUT = (15, 60)
"""The seconds that a request may take to connect, and the seconds that it may then wait for data."""
TRANSPORT_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)

_LONGEST_WAIT = 15


class Unreachable(NetworkError):
    """A file could not be fetched from a package source. `causes` has one sentence for each URL that was tried."""

    def __init__(self, source: str, causes: Sequence[str]) -> None:
        advice = f"Check the connection and HTTPS_PROXY, or set {variable_for(source)} to a mirror that you can reach."
        if source in ("index", "url"):  # a URL that the user gave has no mirror
            advice = "Check that URL, the connection and HTTPS_PROXY. If it needs credentials, put them in ~/.netrc."
        super().__init__("\n".join([*causes, advice]), source=source)
        self.causes: Final = tuple(causes)


class _Retry(Retry):
    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        """Return the delay in the server's Retry-After header, capped at a few seconds.

        Docker Hub asks for hours, and an error message is more useful to the user than such a wait.
        """
        return min(super().get_retry_after(response) or 0, _LONGEST_WAIT) or None


class _Session(requests.Session):
    """A session that takes its proxies, CA bundle and .netrc file from `network`, and not from `os.environ`."""

    __attrs__ = [*requests.Session.__attrs__, "network"]  # noqa: RUF012 (the attributes that `copy.copy` keeps)

    def __init__(self, network: NetworkSettings) -> None:
        super().__init__()
        self.network, self.trust_env, self.verify = network, False, network.ca_bundle or True

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        options["proxies"] = self.network.proxies_for(request.url or "")
        return super().send(request, **options)

    def rebuild_proxies(self, request: requests.PreparedRequest, proxies: Mapping[str, str] | None) -> Any:
        proxies = self.network.proxies_for(request.url or "")
        return super().rebuild_proxies(request, proxies)  # type: ignore[no-untyped-call]

    def rebuild_auth(self, request: requests.PreparedRequest, response: requests.Response) -> None:
        super().rebuild_auth(request, response)  # type: ignore[no-untyped-call]
        if credentials := self.network.netrc_credentials(request.url or ""):
            request.prepare_auth(credentials)


def open_session(
    urls: Iterable[str], untrusted: Sequence[str] = (), network: NetworkSettings | None = None
) -> requests.Session:
    """Return a session that sends the credentials embedded in each of `urls` to that URL's host only.

    Requests below the `untrusted` URLs get no credentials, not even the `default` entry of ~/.netrc. `network`
    defaults to the settings in this process's environment.
    """
    accept_common_private_cas()
    session = _Session(network or NetworkSettings(os.environ))
    embedded = {
        (parts.hostname, parts.port): (unquote(parts.username), unquote(parts.password or ""))
        for parts in map(urlsplit, urls)
        if parts.username
    }

    def authenticate(request: requests.PreparedRequest) -> requests.PreparedRequest:
        url = request.url or ""
        if url.startswith(tuple(f"{root}/" for root in untrusted)):
            return request
        parts = urlsplit(url)
        credentials = embedded.get((parts.hostname, parts.port)) or session.network.netrc_credentials(url)
        return requests.auth.HTTPBasicAuth(*credentials)(request) if credentials else request

    session.auth = authenticate
    session.headers["User-Agent"] = f"envbuild/{__version__}"
    retry = _Retry(
        total=4,
        connect=2,
        other=1,
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        allowed_methods=None,  # the POST requests that go to registries are also safe to repeat
        raise_on_status=False,
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry, pool_maxsize=16))
    return session


def get(session: requests.Session, url: str, start: int = 0) -> requests.Response:
    """Request a file without compression and return the streaming response. An error status raises an exception.

    `start` is the offset to resume from. The server may ignore the offset and send the whole file.
    """
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    response = session.get(url, headers=headers, timeout=TIMEOUT, stream=True)
    if not response.ok:
        response.close()
        response.raise_for_status()
    return response


def retry_truncated(read: Callable[[], T]) -> T:
    """Call `read`, and retry if the response body is cut short. A session retries only until the headers arrive."""
    for _ in range(2):
        with suppress(requests.exceptions.ChunkedEncodingError):
            return read()
    return read()


@contextmanager
def reaching(source: str, url: str) -> Iterator[None]:
    """Convert any HTTP or connection failure inside the block into an error that names the source and the URL."""
    try:
        yield
    except TRANSPORT_ERRORS as error:
        raise unreachable(source, url, describe(error)) from error


def variable_for(source: str) -> str:
    """Return the name of the environment variable that overrides a source's URL, such as ENVBUILD_PYPI."""
    return "ENVBUILD_" + source.partition("/")[0].upper().replace("-", "_")


def unreachable(source: str, url: str, cause: str) -> Unreachable:
    """Return the error for a failure at one URL of a source."""
    return Unreachable(source, [f"Cannot get {redact(url)} from {source}: {redact(cause)}."])


def all_unreachable(source: str, failures: Sequence[Unreachable]) -> Unreachable:
    """Combine the failures at each URL of a source into one error."""
    causes = [cause for failure in failures for cause in failure.causes]
    return Unreachable(source, causes or [f"No URL is set for {source}."])


def describe(error: Exception) -> str:
    """Return a short explanation of why a request failed. The text contains no URL."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = f"the server answered {error.response.status_code} {error.response.reason}"
        return status + (" (check the credentials)" if error.response.status_code in (401, 403) else "")
    if isinstance(error, requests.exceptions.SSLError):
        match = re.search(r"\[(?:SSL|X509)[^\]]*\] ([ -~]+?)\.? \(_ssl\.c", str(error))
        reason = ": " + match[1].replace("\\", "") if match else ""
        return f"no trusted TLS connection could be made{reason} (to trust a private CA, set REQUESTS_CA_BUNDLE)"
    if isinstance(error, requests.exceptions.ProxyError):
        return "the connection through the proxy failed"
    for keyword, cause in (
        ("NameResolutionError", "the host name does not resolve"),
        ("refused", "the connection was refused"),
        ("timed out", "the server does not answer"),
    ):
        if keyword in str(error):
            return cause
    return "the connection broke"
