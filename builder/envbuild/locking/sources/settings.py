"""What the user has already told pip, uv, conda and apt about mirrors and certificates."""

import configparser
import os
import re
import ssl
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import platformdirs
import yaml
from debian.deb822 import Deb822

from envbuild.errors import BadInput
from envbuild.util.text import read_text

T = TypeVar("T")

_DEBIAN_SUITE = re.compile(r"((old)*stable|testing|sid|buster|bullseye|bookworm|trixie|forky|duke)(-security)?")
_APT_LINE = re.compile(r"^\s*deb\s+(?:\[[^]]*]\s+)?(\S+)\s+(\S+)\s+([^#\n]*)", re.MULTILINE)


def python_index() -> str | None:
    """The address that uv or pip uses in place of PyPI, if any."""
    return _variable("UV_DEFAULT_INDEX", "UV_INDEX_URL") or _pip("index-url") or _uv_index()


def conda_channel() -> str | None:
    """The address of conda-forge."""
    settings = _conda()
    if mirrors := (settings.get("mirrored_channels") or {}).get("conda-forge"):
        return str(mirrors[0])
    for channel in settings.get("channels") or ():
        if re.fullmatch(r"https?://.*/conda-forge/?", str(channel)):
            return str(channel)
    custom = (settings.get("custom_channels") or {}).get("conda-forge")
    parent = _variable("CONDA_CHANNEL_ALIAS") or custom or settings.get("channel_alias")
    return f"{parent.rstrip('/')}/conda-forge" if parent else None


def debian_mirrors(*, security: bool, apt: Path = Path("/etc/apt")) -> list[str]:
    """The archives in apt's sources that look like Debian's own, whichever release this machine runs."""
    found = (
        uri
        for uri, suite, components in _apt_sources(apt)
        if uri.startswith(("http://", "https://"))
        and _DEBIAN_SUITE.fullmatch(suite)
        and suite.endswith("-security") == security
        and "main" in components.split()
        and "debian" in uri
    )
    return list(dict.fromkeys(found))


def certificates() -> str | None:
    """The bundle of authorities to trust: the user's choice, else the system's where it is a file."""
    conda = _conda().get("ssl_verify")
    chosen = (
        _variable("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
        or _pip("cert")
        or (conda if isinstance(conda, str) and conda.lower() not in ("true", "false", "truststore") else None)
    )
    if not chosen:
        return ssl.get_default_verify_paths().cafile
    path = Path(chosen).expanduser()
    if not path.exists():
        raise BadInput(
            f"The certificate bundle {path} does not exist. Correct REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE, "
            "SSL_CERT_FILE, pip's `cert` or conda's `ssl_verify`, whichever names it."
        )
    return str(path)


def proxy() -> str | None:
    """A proxy set for pip or conda alone. The usual environment variables need no help from us."""
    return _pip("proxy") or (_conda().get("proxy_servers") or {}).get("https")


def _variable(*names: str) -> str | None:
    """The value of the first of these environment variables that is set."""
    return next((os.environ[name] for name in names if os.environ.get(name)), None)


def _read(paths: list[Path], parse: Callable[[str], T]) -> list[T]:
    """Parse those of the files that can be read, in order."""
    parsed = []
    for path in paths:
        if path.is_file() and os.access(path, os.R_OK):
            try:
                parsed.append(parse(read_text(path)))
            except (ValueError, configparser.Error, yaml.YAMLError) as error:
                # The parser's own message would quote the line, and that may hold a password.
                raise BadInput(f"{path} cannot be parsed ({type(error).__name__}). Correct or remove it.") from error
    return parsed


def _pip(key: str) -> str | None:
    if value := _variable(f"PIP_{key.upper().replace('-', '_')}"):
        return value
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return None
    name, legacy = ("pip.ini", "pip") if sys.platform == "win32" else ("pip.conf", ".pip")
    directories = [
        Path("/etc"),
        platformdirs.site_config_path("pip", appauthor=False),
        Path.home() / legacy,
        Path.home() / ".config/pip",
        platformdirs.user_config_path("pip", appauthor=False, roaming=True),
        Path(sys.prefix),
    ]
    paths = [directory / name for directory in directories]
    if chosen:
        paths.append(Path(chosen))
    parser = configparser.RawConfigParser()
    _read(paths, parser.read_string)
    for section in ("install", "global"):
        for spelling in (key, key.replace("-", "_")):
            if value := parser.get(section, spelling, fallback=None):
                return value
    return None


def _uv_index() -> str | None:
    directories = [
        platformdirs.user_config_path("uv", False, roaming=True),
        Path.home() / ".config/uv",
        Path("/etc/uv"),
    ]
    chosen = _variable("UV_CONFIG_FILE")
    files = [Path(chosen)] if chosen else [directory / "uv.toml" for directory in directories]
    for settings in _read(files, tomllib.loads):
        defaults = [index.get("url") for index in settings.get("index", ()) if index.get("default")]
        for url in (*defaults, settings.get("index-url"), settings.get("pip", {}).get("index-url")):
            if url:
                return str(url)
    return None


def _conda() -> dict[str, Any]:
    home = Path.home()
    paths = [Path("/etc/conda/.condarc"), home / ".config/conda/.condarc", home / ".condarc", home / ".mambarc"]
    if chosen := _variable("CONDARC"):
        paths.append(Path(chosen))
    return {
        key: value for file in _read(paths, yaml.safe_load) if isinstance(file, dict) for key, value in file.items()
    }


def _apt_sources(apt: Path) -> Iterator[tuple[str, str, str]]:
    for text in _read([apt / "sources.list", *sorted(apt.glob("sources.list.d/*.list"))], str):
        yield from _APT_LINE.findall(text)
    for text in _read(sorted(apt.glob("sources.list.d/*.sources")), str):
        for entry in Deb822.iter_paragraphs(text.splitlines(), use_apt_pkg=False):
            if "deb" in entry.get("Types", "").split() and entry.get("Enabled") != "no":
                for uri in entry.get("URIs", "").split():
                    for suite in entry.get("Suites", "").split():
                        yield uri, suite, entry.get("Components", "")
