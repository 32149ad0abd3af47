"""Reads the mirrors, proxy and CA bundle that the user has already configured for pip, uv, conda and apt.

Each `env` parameter holds the environment variables to read, such as `os.environ`.
"""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs
import yaml
from debian.deb822 import Deb822

from envbuild.errors import BadInput
from envbuild.util.text import read_text

T = TypeVar("T")

_DEBIAN_SUITE = re.compile(r"((old)*stable|testing|sid|buster|bullseye|bookworm|trixie|forky|duke)(-security)?")
_APT_LINE = re.compile(r"^\s*deb\s+(?:\[[^]]*]\s+)?(\S+)\s+(\S+)\s+([^#\n]*)", re.MULTILINE)


class _AptSource(NamedTuple):
    uri: str
    suite: str
    components: str


def python_index(env: Mapping[str, str]) -> str | None:
    """Return the URL of the index that uv or pip is configured to use in place of PyPI, if there is one."""
    return _first_set(env, "UV_DEFAULT_INDEX", "UV_INDEX_URL") or _pip_setting(env, "index-url") or _uv_index(env)


def conda_channel(env: Mapping[str, str]) -> str | None:
    """Return the URL of the conda-forge mirror that conda or mamba is configured to use, if there is one."""
    settings = _conda_settings(env)
    if mirrors := (settings.get("mirrored_channels") or {}).get("conda-forge"):
        return str(mirrors[0])
    for channel in settings.get("channels") or ():
        if re.fullmatch(r"https?://.*/conda-forge/?", str(channel)):
            return str(channel)
    custom = (settings.get("custom_channels") or {}).get("conda-forge")
    parent = env.get("CONDA_CHANNEL_ALIAS") or custom or settings.get("channel_alias")
    return f"{parent.rstrip('/')}/conda-forge" if parent else None


def debian_mirrors(*, security: bool, apt: Path = Path("/etc/apt")) -> list[str]:
    """Return the URLs in apt's source lists that look like Debian mirrors, whichever release this machine runs."""
    uris = (
        source.uri
        for source in _apt_sources(apt)
        if source.uri.startswith(("http://", "https://"))
        and _DEBIAN_SUITE.fullmatch(source.suite)
        and source.suite.endswith("-security") == security
        and "main" in source.components.split()
        and "debian" in source.uri
    )
    return list(dict.fromkeys(uris))


def ca_bundle(env: Mapping[str, str]) -> str | None:
    """Return the path of the CA bundle that the user has configured, or None to trust the system's certificates."""
    conda = _conda_settings(env).get("ssl_verify")
    configured = (
        _first_set(env, "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
        or _pip_setting(env, "cert")
        or (conda if isinstance(conda, str) and conda.lower() not in ("true", "false", "truststore") else None)
    )
    if not configured:
        return None
    path = Path(configured).expanduser()
    if not path.exists():
        raise BadInput(
            f"The CA bundle {path} does not exist. Correct the path in whichever setting names it: "
            "REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE, SSL_CERT_FILE, pip's `cert` or conda's `ssl_verify`."
        )
    return str(path.absolute())  # uv and git run in other directories


def proxy(env: Mapping[str, str]) -> str | None:
    """Return the proxy in pip's or conda's own configuration. HTTPS_PROXY and its relatives are not read here."""
    return _pip_setting(env, "proxy") or (_conda_settings(env).get("proxy_servers") or {}).get("https")


def home(env: Mapping[str, str]) -> Path:
    """Return the user's home directory according to `env`, or else according to this process."""
    return Path(env.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home())


def _first_set(env: Mapping[str, str], *names: str) -> str | None:
    return next((env[name] for name in names if env.get(name)), None)


def _parse_files(paths: list[Path], parse: Callable[[str], T]) -> list[T]:
    """Parse each file in order, skipping files that are missing or unreadable."""
    parsed = []
    for path in paths:
        if path.is_file() and os.access(path, os.R_OK):
            try:
                parsed.append(parse(read_text(path)))
            except (ValueError, configparser.Error, yaml.YAMLError) as error:
                # The parser's own message would quote the line, which may contain a password.
                raise BadInput(f"{path} cannot be parsed ({type(error).__name__}). Correct or remove it.") from error
    return parsed


def _pip_setting(env: Mapping[str, str], key: str) -> str | None:
    if value := env.get(f"PIP_{key.upper().replace('-', '_')}"):
        return value
    config_file = env.get("PIP_CONFIG_FILE")
    if config_file == os.devnull:
        return None
    name, legacy = ("pip.ini", "pip") if sys.platform == "win32" else ("pip.conf", ".pip")
    directories = [
        Path("/etc"),
        platformdirs.site_config_path("pip", appauthor=False),
        home(env) / legacy,
        home(env) / ".config/pip",
        platformdirs.user_config_path("pip", appauthor=False, roaming=True),
        Path(sys.prefix),
    ]
    paths = [directory / name for directory in directories]
    if config_file:
        paths.append(Path(config_file))
    parser = configparser.RawConfigParser()
    _parse_files(paths, parser.read_string)
    for section in ("install", "global"):
        for spelling in (key, key.replace("-", "_")):
            if value := parser.get(section, spelling, fallback=None):
                return value
    return None


def _uv_index(env: Mapping[str, str]) -> str | None:
    directories = [platformdirs.user_config_path("uv", False, roaming=True), home(env) / ".config/uv", Path("/etc/uv")]
    config_file = env.get("UV_CONFIG_FILE")
    paths = [Path(config_file)] if config_file else [directory / "uv.toml" for directory in directories]
    for settings in _parse_files(paths, tomllib.loads):
        defaults = [index.get("url") for index in settings.get("index", ()) if index.get("default")]
        for url in (*defaults, settings.get("index-url"), settings.get("pip", {}).get("index-url")):
            if url:
                return str(url)
    return None


def _conda_settings(env: Mapping[str, str]) -> dict[str, Any]:
    in_home = (".config/conda/.condarc", ".condarc", ".mambarc")
    paths = [Path("/etc/conda/.condarc"), *(home(env) / name for name in in_home)]
    if config_file := env.get("CONDARC"):
        paths.append(Path(config_file))
    documents = _parse_files(paths, yaml.safe_load)
    return {key: value for document in documents if isinstance(document, dict) for key, value in document.items()}


def _apt_sources(apt: Path) -> Iterator[_AptSource]:
    for text in _parse_files([apt / "sources.list", *sorted(apt.glob("sources.list.d/*.list"))], str):
        yield from map(_AptSource._make, _APT_LINE.findall(text))
    for text in _parse_files(sorted(apt.glob("sources.list.d/*.sources")), str):
        for entry in Deb822.iter_paragraphs(text.splitlines(), use_apt_pkg=False):
            if "deb" in entry.get("Types", "").split() and entry.get("Enabled") != "no":
                for uri in entry.get("URIs", "").split():
                    for suite in entry.get("Suites", "").split():
                        yield _AptSource(uri, suite, entry.get("Components", ""))
