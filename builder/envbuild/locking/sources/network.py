"""The proxy, CA bundle and .netrc file that all network clients share: requests, uv, git and rattler.

The settings are passed to each client explicitly. This process's environment is never changed.
"""

import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from netrc import NetrcParseError, netrc
from pathlib import Path
from urllib.parse import urlsplit

from requests.utils import get_environ_proxies

from envbuild.locking.sources import settings

_PROXY_KINDS = ("http", "https", "all", "no")
_VARIABLES = {*(f"{kind.upper()}_PROXY" for kind in _PROXY_KINDS), "SSL_CERT_FILE", "SSL_CERT_DIR", "NETRC"}


class NetworkSettings:
    """The network settings in the environment variables `env`, and in pip's and conda's configuration files."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = dict(env)
        if (proxy := settings.proxy(env)) and not _proxies_in(env).keys() - {"no"}:
            self._env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
        if bundle := settings.ca_bundle(env):
            self._env["SSL_CERT_DIR" if Path(bundle).is_dir() else "SSL_CERT_FILE"] = bundle
        self._system_bundle = None if bundle else ssl.get_default_verify_paths().cafile
        self.ca_bundle = bundle or self._system_bundle
        """The user's CA bundle, or else the system's. None if the system keeps its certificates in no single file."""

    @property
    def matches_process(self) -> bool:
        """Whether a library that reads only this process's environment variables would use these same settings."""
        return _network_variables(self._env) == _network_variables(os.environ)

    def child_env(self) -> dict[str, str]:
        """Return the environment variables for a child process that should use these settings."""
        inherited = {name: value for name, value in os.environ.items() if name.upper() not in _VARIABLES}
        # By default, uv trusts only the certificates that are built into it.
        certificates = {"SSL_CERT_FILE": self._system_bundle} if self._system_bundle else {}
        return inherited | self._env | certificates

    def proxies_for(self, url: str) -> dict[str, str]:
        """Return the proxies to use for a URL, in the form that requests takes. NO_PROXY is respected."""
        proxies = _proxies_in(self._env)
        if proxies == _proxies_in(os.environ):
            return get_environ_proxies(url)  # this includes the system-wide settings of macOS and Windows
        exemptions = proxies.pop("no", "").split(",")
        return {} if any(_is_exempt(url, entry.strip().lower()) for entry in exemptions) else proxies

    def netrc_credentials(self, url: str) -> tuple[str, str] | None:
        """Return the user name and password that the .netrc file has for a URL's host, if there are any."""
        home = settings.home(self._env)
        paths = [Path(self._env["NETRC"]).expanduser()] if "NETRC" in self._env else [home / ".netrc", home / "_netrc"]
        with suppress(NetrcParseError, OSError):  # curl and requests also ignore a file that they cannot read
            path, host = next(filter(Path.exists, paths), None), urlsplit(url).hostname
            if path and host and (entry := netrc(path).authenticators(host)) and any(entry):
                login, account, password = entry
                return login or account or "", password or ""
        return None


def _network_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.upper() in _VARIABLES}


def _proxies_in(env: Mapping[str, str]) -> dict[str, str]:
    """Return the values of the proxy variables that are set, keyed as `https` for HTTPS_PROXY. Lower case wins."""
    values = {kind: env.get(f"{kind}_proxy", env.get(f"{kind.upper()}_PROXY")) for kind in _PROXY_KINDS}
    return {kind: value for kind, value in values.items() if value}


def _is_exempt(url: str, entry: str) -> bool:
    """Return whether an entry of NO_PROXY covers a URL. An entry is `*`, a domain, `host:port` or an IP network.

    requests has a function for this, but that function passes its argument on by writing to `os.environ`.
    """
    parts = urlsplit(url)
    host = parts.hostname or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    domain = "." + entry.lstrip(".")
    return entry == "*" or any(f".{name}".endswith(domain) for name in (host, f"{host}:{parts.port}") if entry)
