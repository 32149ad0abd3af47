"""Reads the metadata of the installed Python packages, because Python 3.6 has no importlib.metadata."""

import csv
import os
import re
import sys
from email.parser import HeaderParser
from functools import lru_cache
from typing import Dict, List, Optional

_METADATA = re.compile(r"(.+?)-(\d[^-]*)(-.*)?\.(dist-info|egg-info|egg)")
_SHARED_OBJECT = re.compile(r"\.so(\.\d+)*$")


class Distribution:
    """An installed package, as described by its `.dist-info` or `.egg-info` directory."""

    def __init__(self, name: str, site: str, entry: str) -> None:
        self.name = name
        self.site = site
        self._directory = os.path.join(site, entry)

    def requires(self) -> List[str]:
        """Return the package's requirements as PEP 508 strings."""
        headers = HeaderParser().parsestr(self._read("METADATA") or self._read("PKG-INFO"))
        return [str(line) for line in headers.get_all("Requires-Dist", [])]

    def files(self) -> List[str]:
        """Return the package's files, relative to site-packages.

        If there is no RECORD file, top_level.txt is used instead.
        """
        recorded = [row[0] for row in csv.reader(self._read("RECORD").splitlines()) if row]
        if recorded:
            return [path for path in recorded if not path.startswith(("..", "/"))]
        found = []
        for top in self._read("top_level.txt").split():
            if os.path.isfile(os.path.join(self.site, top + ".py")):
                found.append(top + ".py")
            for directory, _, names in os.walk(os.path.join(self.site, top)):
                found += [os.path.relpath(os.path.join(directory, name), self.site) for name in names]
        return found

    def hashes(self) -> Dict[str, str]:
        """Return the hashes in the package's RECORD file, keyed by path."""
        return {row[0]: row[1] for row in csv.reader(self._read("RECORD").splitlines()) if row[1:] and row[1]}

    def shared_objects(self) -> List[str]:
        """Return the full paths of the package's shared libraries and extension modules."""
        return [os.path.join(self.site, path) for path in self.files() if _SHARED_OBJECT.search(path)]

    def _read(self, name: str) -> str:
        try:
            with open(os.path.join(self._directory, name), encoding="utf-8", errors="replace") as file:
                return file.read()
        except OSError:
            return ""


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def versions() -> Dict[str, List[str]]:
    """Return the installed versions of each package. A package has several if one was copied over another."""
    found: Dict[str, List[str]] = {}
    for site in reversed(_sites()):
        here: Dict[str, List[str]] = {}
        for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(site)))):
            here.setdefault(normalized(match.group(1)), []).append(match.group(2))
        found.update(here)
    return found


@lru_cache(maxsize=None)
def installed() -> Dict[str, Distribution]:
    """Return the installed packages, keyed by normalized name. Of duplicates, the first on sys.path is used."""
    found: Dict[str, Distribution] = {}
    for site in _sites():
        for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(site)))):
            name = normalized(match.group(1))
            found.setdefault(name, Distribution(name, site, match.group()))
    return found


def owner_of_file(path: str) -> Optional[str]:
    """Return the name of the package that installed a file."""
    return _owners().get(os.path.normpath(path))


def owner_of_module(module: str) -> Optional[str]:
    """Return the name of the distribution that installed a module or, failing that, the module's nearest parent."""
    parts = module.split(".")
    while parts:
        for site in _sites():
            stem = os.path.join(site, *parts)
            owner = owner_of_file(stem + "/__init__.py") or owner_of_file(stem + ".py")
            if owner:
                return owner
        parts.pop()
    return None


@lru_cache(maxsize=None)
def _owners() -> Dict[str, str]:
    owners = {}
    for distribution in installed().values():
        site = os.path.normpath(distribution.site)
        owners.update({f"{site}/{path}": distribution.name for path in distribution.files()})
    return owners


def _sites() -> List[str]:
    return [entry for entry in sys.path if os.path.isdir(entry)]
