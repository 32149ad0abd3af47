"""Requests to one repository, with the login or token that it asks for."""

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
from envbuild.image.registry.logins import login_for, tls_context_for

T = TypeVar("T")

_TIMEOUT = (15, 60)
_UPLOAD_TIMEOUT = (60, 900)  # a registry may copy a layer's gigabytes before it answers
_MAX_BYTES = 8_000_000


class Reply(NamedTuple):
    """A registry's successful answer."""

    body: bytes
    headers: Mapping[str, str]
    next_page: str | None


class _Token(msgspec.Struct):
    token: str = ""
    access_token: str = ""


class _OwnAuthorityAdapter(HTTPAdapter):
    """Also trusts a registry's own CAs, which must not apply to the storage that it redirects to."""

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
        """`session` has the user's proxy, certificates and retries. `describe` words a failure to connect."""
        self.address, self._session, self._describe = address, session, describe
        self._for_layers = copy.copy(session)  # with no retries, since a broken upload must begin at a new place
        self._for_layers.adapters = requests.Session().adapters
        if context := tls_context_for(address):
            for one in (session, self._for_layers):
                retries = cast(HTTPAdapter, one.get_adapter("https://")).max_retries
                one.mount(f"https://{address.api_host}/", _OwnAuthorityAdapter(context, retries))
        self._authorization: str | None = None
        self._login: dict[str, str] = {}

    @property
    def is_plain_http(self) -> bool:
        return self._root.startswith("http://")

    def call(
        self, method: str, path: str, *, headers: Mapping[str, str] | None = None, body: bytes | IO[bytes] | None = None
    ) -> Reply | None:
        """Send a request for `path` below the repository.

        None only if the registry itself says that there is no such thing.
        """
        with self._reaching(), self._request(method, path, headers=headers, data=body) as response:
            if response.status_code == 404 and self._is_own(response.url):
                return None
            if not response.ok:
                raise self._refusal(response)
            return Reply(self._read(response), response.headers, response.links.get("next", {}).get("url"))

    @contextmanager
    def stream(self, path: str) -> Iterator[Iterator[bytes]]:
        """Get a large file below the repository, in chunks."""
        with self._reaching(), self._request("GET", path, headers={"Accept-Encoding": "identity"}) as response:
            if not response.ok:
                raise self._refusal(response)
            yield response.iter_content(1 << 20)

    def _request(self, method: str, path: str, **options: object) -> requests.Response:
        url = urljoin(f"{self._root}/v2/{self.address.path}/", path)

        def send() -> requests.Response:
            return self._send(method, url, self._authorization if self._is_own(url) else None, **options)

        response = send()
        if response.status_code == 403 and self._is_own(response.url) and self._has_new_login():
            response.close()  # ECR refuses expired credentials in this way, with no challenge
            self._authorization = None
            response = send()
        # Also when a token has run out, or covers less than this request needs.
        if response.status_code == 401 and self._is_own(response.url) and self._authenticate(response):
            response.close()
            response = send()
        return response

    def _has_new_login(self) -> bool:
        return bool(self._authorization) and login_for(self.address) != self._login

    def _is_own(self, url: str) -> bool:
        """Whether an address is the registry's.

        A host that it redirects to may neither ask for the login nor say that an image is absent.
        """
        return url.startswith((f"{self._root}/", f"{self._root.removesuffix(':443')}/"))

    @cached_property
    def _root(self) -> str:
        """The registry's scheme and host.

        Like Docker, this takes plain HTTP unasked only on loopback; a TLS server answers that with 400.
        """
        address = self.address
        schemes = ["http", "https"] if address.is_loopback else ["https"]
        if address.scheme:
            schemes = [address.scheme]
        for scheme in schemes:
            with self._reaching(), self._send("GET", f"{scheme}://{address.api_host}/v2/", None) as response:
                if response.status_code in (200, 401):
                    return f"{scheme}://{address.api_host}"
                if response.status_code not in (400, 404):
                    raise self._refusal(response)
        raise RegistryError(f"{address.host} answers, but not as a container registry. Check the name and the port.")

    def _send(self, method: str, url: str, authorization: str | None, **more: object) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            # requests takes this off again when it is redirected to another host.
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        session, timeout = self._session, _TIMEOUT
        if isinstance(layer := more.get("data"), io.IOBase):
            layer.seek(0)
            session, timeout = self._for_layers, _UPLOAD_TIMEOUT
        return session.request(method, url, auth=sign, verify=session.verify, timeout=timeout, stream=True, **more)  # type: ignore[arg-type]

    def _authenticate(self, challenged: requests.Response) -> bool:
        """Get the login or token that a 401 asks for. Whether there is now one to send."""
        scheme, _, rest = challenged.headers.get("WWW-Authenticate", "").partition(" ")
        login = self._login = login_for(self.address)  # read each time, since a helper's token may be short-lived
        user, password = login.get("username", "").encode(), login.get("password", "").encode()
        basic = _basic_auth_str(user, password) if password else None
        if scheme.lower() != "bearer":
            self._authorization = basic
            return bool(basic)
        asked = parse_keqv_list([pair for pair in parse_http_list(rest) if re.search(".=.", pair)])
        realm = asked.get("realm") or ""
        if not realm.startswith(("https://", self._root.partition("//")[0] + "//")):
            raise RegistryError(f"{self.address.host} wants credentials sent without TLS. Have its token URL fixed.")
        scopes = (asked.get("scope") or f"repository:{self.address.path}:pull").split()
        query = {"service": asked.get("service"), "scope": scopes}
        if refresh := login.get("identitytoken"):
            form = {"grant_type": "refresh_token", "refresh_token": refresh, "client_id": "envbuild"}
            response = self._send("POST", realm, None, data=query | form, allow_redirects=False)
        else:
            response = self._send("GET", realm, basic, params=query)
        with response:
            if not response.ok:
                raise self._refusal(response)
            granted = self.decode(self._read(response), _Token)
        self._authorization = f"Bearer {granted.token or granted.access_token}"
        return True

    def decode(self, body: bytes, kind: type[T]) -> T:
        """The JSON of an answer, as `kind`."""
        try:
            return msgspec.json.decode(body, type=kind)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise self.garbled(str(error)) from error

    def garbled(self, how: str) -> RegistryError:
        """The error for an answer that makes no sense."""
        return RegistryError(f"{self.address} gave a bad answer: {how}. Check the registry and any proxy before it.")

    def _read(self, response: requests.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_content(1 << 16):
            body += chunk
            if len(body) > _MAX_BYTES:
                raise self.garbled(f"it is over {_MAX_BYTES // 10**6} MB")
        return bytes(body)

    def _refusal(self, response: requests.Response) -> RegistryError:
        host, status = self.address.host, response.status_code
        said = re.search(rb'"message": ?"([ !#-~]{1,200})"', next(response.iter_content(2000), b""))
        step = "Try again later." if status >= 500 or status == 408 else "Check the repository's settings and policies."
        if status in (401, 403):
            which = (
                "Check that your credentials may use it"
                if self._login or login_for(self.address)
                else "You are not logged in"
            )
            step = f"{which}: `docker login {host}`. Some registries answer so for a repository that does not exist."
            if host == "ghcr.io":
                step += " A workflow needs the package's `Manage Actions access` to name its repository."
        elif status == 413:
            step = "It, or a proxy in front of it, limits the size of a request: raise that above the largest layer's."
        elif status == 429:
            step = f"It limits requests: wait, or raise the limit with `docker login {host}`."
        reason = said[1].decode() if said else response.reason
        return RegistryError(f"{self.address} answered {status} ({reason}). {step}", status=status)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            step = "Check the name, the connection and HTTPS_PROXY."
            if isinstance(error, requests.exceptions.SSLError):
                step = (
                    f"Its CA certificate can also go in /etc/docker/certs.d/{self.address.host}/ca.crt. "
                    "If it has no TLS, write http:// before its name."
                )
            raise RegistryError(f"Cannot reach {self.address}: {self._describe(error)}. {step}") from error
