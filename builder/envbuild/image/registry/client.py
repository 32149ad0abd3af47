"""An HTTP client for one repository in a container registry, with basic and token authentication."""

import copy
import io
import re
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, NamedTuple, TypeVar, cast
from urllib.parse import urljoin
from urllib.request import parse_http_list, parse_keqv_list

import msgspec
import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry
from requests.auth import _basic_auth_str

from envbuild.errors import RegistryError
from envbuild.image.registry.address import RegistryAddress
from envbuild.image.registry.credentials import credentials_for, tls_context_for

T = TypeVar("T")

_TIMEOUT = (15, 60)
_UPLOAD_TIMEOUT = (60, 900)  # a registry may copy a layer's gigabytes before it answers
_MAX_BYTES = 8_000_000


class Reply(NamedTuple):
    """A successful response from a registry."""

    body: bytes
    headers: Mapping[str, str]
    next_page: str | None


class _Token(msgspec.Struct):
    token: str = ""
    access_token: str = ""


class _RegistryCaAdapter(HTTPAdapter):
    """Trusts a registry's own CA certificates, which must not apply to the storage hosts that it redirects to."""

    def __init__(self, context: ssl.SSLContext, retries: Retry) -> None:
        super().__init__(max_retries=retries)
        self._context = context

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **options)
        return host, {**pool, "ssl_context": self._context}


class Client:
    """Sends requests to one repository."""

    def __init__(
        self, address: RegistryAddress, session: requests.Session, describe: Callable[[Exception], str]
    ) -> None:
        """`session` has the user's proxy, certificates and retries. `describe` gives the cause of a network error."""
        self.address, self._session, self._describe = address, session, describe
        self._upload_session = copy.copy(session)  # no retries: a failed upload must start at a new URL
        self._upload_session.adapters = requests.Session().adapters
        if context := tls_context_for(address):
            for each_session in (session, self._upload_session):
                retries = cast(HTTPAdapter, each_session.get_adapter("https://")).max_retries
                each_session.mount(f"https://{address.api_host}/", _RegistryCaAdapter(context, retries))
        self._authorization: str | None = None
        self._credentials: dict[str, str] = {}

    @property
    def is_plain_http(self) -> bool:
        return self._root.startswith("http://")

    def call(
        self, method: str, path: str, *, headers: Mapping[str, str] | None = None, body: bytes | IO[bytes] | None = None
    ) -> Reply | None:
        """Send a request for a path below the repository. Return None only if the registry itself answers 404."""
        with self._connection_errors(), self._request(method, path, headers=headers, data=body) as response:
            if response.status_code == 404 and self._is_own(response.url):
                return None
            if not response.ok:
                raise self._rejection(response)
            return Reply(self._read(response), response.headers, response.links.get("next", {}).get("url"))

    @contextmanager
    def stream(self, path: str) -> Iterator[Iterator[bytes]]:
        """Yield the chunks of a large file below the repository."""
        with self._connection_errors(), self._request("GET", path, headers={"Accept-Encoding": "identity"}) as response:
            if not response.ok:
                raise self._rejection(response)
            yield response.iter_content(1 << 20)

    def _request(self, method: str, path: str, **options: object) -> requests.Response:
        url = urljoin(f"{self._root}/v2/{self.address.path}/", path)

        def send() -> requests.Response:
            return self._send(method, url, self._authorization if self._is_own(url) else None, **options)

        response = send()
        if response.status_code == 403 and self._is_own(response.url) and self._has_new_credentials():
            response.close()  # ECR rejects expired credentials in this way, with no challenge
            self._authorization = None
            response = send()
        # A 401 also comes when a token has expired, or has too narrow a scope for this request.
        if response.status_code == 401 and self._is_own(response.url) and self._authenticate(response):
            response.close()
            response = send()
        return response

    def _has_new_credentials(self) -> bool:
        return bool(self._authorization) and credentials_for(self.address) != self._credentials

    def _is_own(self, url: str) -> bool:
        """Return whether a URL belongs to the registry itself.

        A host that the registry redirects to may neither ask for the credentials nor report that an image is missing.
        """
        return url.startswith((f"{self._root}/", f"{self._root.removesuffix(':443')}/"))

    @cached_property
    def _root(self) -> str:
        """The registry's scheme and host.

        Like Docker, envbuild tries plain HTTP by default only on loopback. A TLS server answers such a request with
        400.
        """
        address = self.address
        schemes = ["http", "https"] if address.is_loopback else ["https"]
        if address.scheme:
            schemes = [address.scheme]
        for scheme in schemes:
            with self._connection_errors(), self._send("GET", f"{scheme}://{address.api_host}/v2/", None) as response:
                if response.status_code in (200, 401):
                    return f"{scheme}://{address.api_host}"
                if response.status_code not in (400, 404):
                    raise self._rejection(response)
        raise RegistryError(f"{address.host} responds, but is not a container registry. Check the name and the port.")

    def _send(self, method: str, url: str, authorization: str | None, **more: object) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            # requests removes this header when it is redirected to another host.
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        session, timeout = self._session, _TIMEOUT
        if isinstance(layer := more.get("data"), io.IOBase):
            layer.seek(0)
            session, timeout = self._upload_session, _UPLOAD_TIMEOUT
        return session.request(method, url, auth=sign, verify=session.verify, timeout=timeout, stream=True, **more)  # type: ignore[arg-type]

    def _authenticate(self, challenged: requests.Response) -> bool:
        """Obtain the credentials or token that a 401 response asks for. Return whether there is something to send."""
        scheme, _, rest = challenged.headers.get("WWW-Authenticate", "").partition(" ")
        credentials = self._credentials = credentials_for(self.address)  # a helper's token may have expired
        user, password = credentials.get("username", "").encode(), credentials.get("password", "").encode()
        basic = _basic_auth_str(user, password) if password else None
        if scheme.lower() != "bearer":
            self._authorization = basic
            return bool(basic)
        challenge = parse_keqv_list([pair for pair in parse_http_list(rest) if re.search(".=.", pair)])
        realm = challenge.get("realm") or ""
        if not realm.startswith(("https://", self._root.partition("//")[0] + "//")):
            raise RegistryError(
                f"{self.address.host} asks for credentials without TLS. Ask its administrator to fix its token URL."
            )
        scopes = (challenge.get("scope") or f"repository:{self.address.path}:pull").split()
        query = {"service": challenge.get("service"), "scope": scopes}
        if refresh := credentials.get("identitytoken"):
            form = {"grant_type": "refresh_token", "refresh_token": refresh, "client_id": "envbuild"}
            response = self._send("POST", realm, None, data=query | form, allow_redirects=False)
        else:
            response = self._send("GET", realm, basic, params=query)
        with response:
            if not response.ok:
                raise self._rejection(response)
            granted = self.decode(self._read(response), _Token)
        self._authorization = f"Bearer {granted.token or granted.access_token}"
        return True

    def decode(self, body: bytes, kind: type[T]) -> T:
        """Decode the JSON body of a response as `kind`."""
        try:
            return msgspec.json.decode(body, type=kind)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise self.bad_response(str(error)) from error

    def bad_response(self, problem: str) -> RegistryError:
        """Return the error for a response that is malformed or inconsistent."""
        return RegistryError(f"{self.address} sent a bad response: {problem}. Check the registry and its proxy.")

    def _read(self, response: requests.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_content(1 << 16):
            body += chunk
            if len(body) > _MAX_BYTES:
                raise self.bad_response(f"it is over {_MAX_BYTES // 10**6} MB")
        return bytes(body)

    def _rejection(self, response: requests.Response) -> RegistryError:
        host, status = self.address.host, response.status_code
        message = re.search(rb'"message": ?"([ !#-~]{1,200})"', next(response.iter_content(2000), b""))
        advice = (
            "Try again later." if status >= 500 or status == 408 else "Check the repository's settings and policies."
        )
        if status in (401, 403):
            hint = (
                "Check that your credentials have access"
                if self._credentials or credentials_for(self.address)
                else "You are not logged in"
            )
            advice = f"{hint}: `docker login {host}`. Some registries also send this if the repository does not exist."
            if host == "ghcr.io":
                advice += " A workflow needs the package's `Manage Actions access` to name its repository."
        elif status == 413:
            advice = "The registry or its proxy limits the size of a request. Raise the limit above the largest layer."
        elif status == 429:
            advice = f"The registry limits the rate of requests. Wait, or raise the limit with `docker login {host}`."
        reason = message[1].decode() if message else response.reason
        return RegistryError(f"{self.address} answered {status} ({reason}). {advice}", status=status)

    @contextmanager
    def _connection_errors(self) -> Iterator[None]:
        try:
            yield
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            advice = "Check the name, the connection and HTTPS_PROXY."
            if isinstance(error, requests.exceptions.SSLError):
                advice = (
                    f"The registry's CA certificate can also go in /etc/docker/certs.d/{self.address.host}/ca.crt. "
                    "If the registry has no TLS, write http:// before its name."
                )
            raise RegistryError(f"Cannot reach {self.address}: {self._describe(error)}. {advice}") from error
