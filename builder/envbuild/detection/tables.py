"""tables.yaml: what an engineer knows by heart when reading a repository."""

import datetime
from functools import cache, cached_property
from pathlib import Path

import msgspec

from envbuild.util.yaml_files import load_table


class Api(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Names that only some releases of a package have."""

    package: str
    versions: str
    names: tuple[str, ...]
    source: str
    since: datetime.date | None = None
    """The day on which the first of those releases came out, for a package that is not a framework."""


class Tables(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    sources: dict[str, str]
    apis: tuple[Api, ...]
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
        """The top-level modules whose use the tables speak of."""
        return frozenset(name.partition(".")[0] for name in (*self._api_by_name, *self.compile_as_they_run))

    @cached_property
    def _api_by_name(self) -> dict[str, list[Api]]:
        found: dict[str, list[Api]] = {}
        for api in self.apis:
            for name in api.names:
                found.setdefault(name, []).append(api)
        return found

    def apis_of(self, use: str) -> list[Api]:
        """Return the rows for a dotted name and for the modules above it."""
        parts = use.split(".")
        above = (".".join(parts[:length]) for length in range(2, len(parts) + 1))
        return [api for name in above for api in self._api_by_name.get(name, ())]


@cache
def tables() -> Tables:
    return msgspec.convert(load_table(Path(__file__).with_suffix(".yaml")), Tables)
