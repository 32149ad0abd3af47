"""The shape of the matrix's `packages`: what users' packages need, and do not declare."""

import datetime
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from builder.matrix.rows import Fact, Name, Number, Requirement, Section
from builder.matrix.versions import Span

Module = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*\Z")]
Mark = Annotated[str, Meta(min_length=4)]


class PackageRule(Fact, frozen=True, kw_only=True):
    """Something that holds for some releases of some packages. A release is subject to every rule that matches it."""

    names: tuple[Name, ...]
    versions: Span | None = None
    beside: dict[Name, Span] = {}
    """It applies only in an image with one of these frameworks."""
    needs: dict[Name, Span] = {}
    """The releases of a framework that it works with."""
    cuda: Span | None = None
    cudnn: Span | None = None
    soft: bool = False
    """Whether it gives way to the user's pin."""
    requires: tuple[Requirement, ...] = ()
    debian: tuple[Name, ...] = ()
    why: str | None = None

    def applies_beside(self, releases: Mapping[str, str]) -> bool:
        return not self.beside or any(releases[name] in span for name, span in self.beside.items() if name in releases)

    def is_met_by(self, releases: Mapping[str, str], stack: tuple[str, str] | None) -> bool:
        """Whether it works with these frameworks, and this CUDA and cuDNN. A CPU image loads neither."""
        pairs = list(zip(stack or (None, None), (self.cuda, self.cudnn), strict=True))
        pairs += [(releases.get(name), span) for name, span in self.needs.items()]
        return all(version in span for version, span in pairs if version and span)

    def in_words(self) -> str:
        """What it needs, as a message gives it."""
        spans = {**self.needs, "CUDA": self.cuda, "cuDNN": self.cudnn}
        return " and ".join(f"{name} {span.in_words()}" for name, span in spans.items() if span)


class Break(Fact, frozen=True, kw_only=True):
    """A release that binaries built against earlier ones cannot load."""

    name: Name
    version: Number
    until: datetime.date
    """Wheels from after this day are taken to be built against it, and are not read."""
    old_mark: Mark
    new_mark: Mark
    """A wheel whose binaries have the old text, and not the new, was built before it."""


class Companions(Fact, frozen=True, kw_only=True):
    """Packages that reach into a framework, and admit releases of it that they fail beside."""

    framework: Name
    names: tuple[Name, ...]


class Modules(Fact, frozen=True, kw_only=True):
    """Well-known packages, the only ones that are ever added on the evidence of an import."""

    renamed: dict[Module, Requirement] = {}
    same: tuple[Module, ...] = ()
    """Those whose package has the module's name."""


class PackageFacts(Section, frozen=True, kw_only=True):
    """All that is known of users' packages."""

    rules: tuple[PackageRule, ...] = ()
    breaks: tuple[Break, ...] = ()
    companions: tuple[Companions, ...] = ()
    modules: tuple[Modules, ...] = ()

    def rules_of(self, name: str, version: str) -> list[PackageRule]:
        return [rule for rule in self.rules if name in rule.names and (not rule.versions or version in rule.versions)]

    @property
    def providers(self) -> dict[str, str]:
        """The package for each well-known module."""
        found = {module: module.lower().replace("_", "-") for row in self.modules for module in row.same}
        return found | {module: name for row in self.modules for module, name in row.renamed.items()}
