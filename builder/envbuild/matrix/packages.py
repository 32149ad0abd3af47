"""The shape of the matrix's `packages`: what users' packages need, and do not declare."""

import datetime
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from envbuild.matrix.rows import Fact, Name, Number, Requirement, Section
from envbuild.matrix.versions import Span

Module = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*\Z")]
Variable = Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]*\Z")]
Template = Annotated[str, Meta(pattern=r"^([ -z|~]|\{majors\})*\Z")]
Address = Annotated[str, Meta(pattern=r"^https?://([!-z|~]|\{[a-z]+\})+\Z")]
Mark = Annotated[str, Meta(min_length=4)]

ADDRESS_WORDS = ("name", "version", "python", "device")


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


class SourceRule(Fact, frozen=True, kw_only=True):
    """How some packages are built from source, or had without that. A package is subject to every rule that matches."""

    names: tuple[Name, ...] = ()
    """Empty for every source."""
    beside: dict[Name, Span] = {}
    cuda: Span | None = None
    tools: tuple[Requirement, ...] = ()
    cards: Span | None = None
    """The capabilities that its kernels are written for."""
    variables: dict[Variable, Template] = {}
    """`{majors}` stands for the architectures, as in `80;90`."""
    pages: tuple[Address, ...] = ()
    """Pages of links to its maker's wheels."""
    wheels: tuple[Address, ...] = ()
    """Those wheels themselves, where no page lists them."""
    built_with: tuple[Number, ...] = ()
    """Toolkits in the names of `wheels` that stand for their whole major."""
    broken_wheels: Span | None = None
    """The releases whose prebuilt wheel does not import, so that the source is built instead."""
    words: dict[Name, str] = {}
    """Further placeholders for addresses, beside `ADDRESS_WORDS` and the minor version of each framework."""
    why: str | None = None

    def applies(self, name: str, releases: Mapping[str, str], cuda: str | None) -> bool:
        if (self.names and name not in self.names) or (self.cuda and not (cuda and cuda in self.cuda)):
            return False
        return all(framework in releases and releases[framework] in span for framework, span in self.beside.items())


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


class Family(Fact, frozen=True, kw_only=True):
    """Builds of one project that install the same files, so that an image can hold only one."""

    tiers: tuple[tuple[Name, ...], ...]
    """The members, most preferred first. Those of an earlier tier have features that those of a later one lack."""
    same_versions: bool = False
    """Whether the members are released together, under the same version numbers."""


class Modules(Fact, frozen=True, kw_only=True):
    """Well-known packages, the only ones that are ever added on the evidence of an import."""

    renamed: dict[Module, Requirement] = {}
    same: tuple[Module, ...] = ()
    """Those whose package has the module's name."""


class PackageFacts(Section, frozen=True, kw_only=True):
    """All that is known of users' packages."""

    rules: tuple[PackageRule, ...] = ()
    sources: tuple[SourceRule, ...] = ()
    breaks: tuple[Break, ...] = ()
    companions: tuple[Companions, ...] = ()
    families: tuple[Family, ...] = ()
    modules: tuple[Modules, ...] = ()

    def rules_of(self, name: str, version: str) -> list[PackageRule]:
        return [rule for rule in self.rules if name in rule.names and (not rule.versions or version in rule.versions)]

    @property
    def providers(self) -> dict[str, str]:
        """The package for each well-known module."""
        found = {module: module.lower().replace("_", "-") for row in self.modules for module in row.same}
        return found | {module: name for row in self.modules for module, name in row.renamed.items()}
