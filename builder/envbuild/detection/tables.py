"""The facts in tables.yaml, such as which releases of a package have a given API."""

import datetime
from functools import cache, cached_property
from pathlib import Path

import msgspec

from envbuild.util.yaml_files import load_table


class VersionedApi(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A group of API names that exist only in some releases of a package."""

    package: str
    versions: str
    names: tuple[str, ...]
    source: str
    since: datetime.date | None = None
    """The date of the first release that has these names. It is set only for packages that are not frameworks."""


class Tables(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    sources: dict[str, str]
    apis: tuple[VersionedApi, ...]
    not_packages: frozenset[str]
    also_provided_by: dict[str, frozenset[str]]
    python_2_backports: frozenset[str]
    tools: frozenset[str]
    other_frameworks: frozenset[str]
    cuda_sources: frozenset[str]
    need_nvcc: frozenset[str]
    compile_as_they_run: frozenset[str]
    programs: dict[str, str]

    @cached_property
    def watched(self) -> frozenset[str]:
        """The top-level modules that the tables mention. Scanning records the uses of these modules only."""
        return frozenset(name.partition(".")[0] for name in (*self._api_by_name, *self.compile_as_they_run))

    @cached_property
    def _api_by_name(self) -> dict[str, list[VersionedApi]]:
        found: dict[str, list[VersionedApi]] = {}
        for api in self.apis:
            for name in api.names:
                found.setdefault(name, []).append(api)
        return found

    def apis_of(self, use: str) -> list[VersionedApi]:
        """Return the rows that match a dotted name or one of its parent modules."""
        parts = use.split(".")
        above = (".".join(parts[:length]) for length in range(2, len(parts) + 1))
        return [api for name in above for api in self._api_by_name.get(name, ())]


@cache
def tables() -> Tables:
    return msgspec.convert(load_table(Path(__file__).with_suffix(".yaml")), Tables)
