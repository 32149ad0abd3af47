"""The schema of the matrix's `packages` section, which lists what users' packages need but do not declare."""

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
    """Undeclared requirements of some releases of some packages. Every rule that matches a release applies to it."""

    names: tuple[Name, ...]
    versions: Span | None = None
    beside: dict[Name, Span] = {}
    """If given, the rule applies only in an image that has one of these framework releases."""
    needs: dict[Name, Span] = {}
    """The framework releases that the package works with."""
    cuda: Span | None = None
    cudnn: Span | None = None
    soft: bool = False
    """Whether a version that the user pins overrides the rule."""
    requires: tuple[Requirement, ...] = ()
    debian: tuple[Name, ...] = ()
    why: str | None = None

    def applies_beside(self, releases: Mapping[str, str]) -> bool:
        return not self.beside or any(releases[name] in span for name, span in self.beside.items() if name in releases)

    def is_met_by(self, releases: Mapping[str, str], stack: tuple[str, str] | None) -> bool:
        """Return whether the package works with these framework releases and with `stack`, a CUDA and a cuDNN version.

        `stack` is None for a CPU image, in which CUDA and cuDNN do not matter.
        """
        pairs = list(zip(stack or (None, None), (self.cuda, self.cudnn), strict=True))
        pairs += [(releases.get(name), span) for name, span in self.needs.items()]
        return all(version in span for version, span in pairs if version and span)

    def in_words(self) -> str:
        """Describe the versions that the package needs, for a message."""
        spans = {**self.needs, "CUDA": self.cuda, "cuDNN": self.cudnn}
        return " and ".join(f"{name} {span.in_words()}" for name, span in spans.items() if span)


class SourceRule(Fact, frozen=True, kw_only=True):
    """How some packages are built from source, or where their prebuilt wheels are. Every matching rule applies."""

    names: tuple[Name, ...] = ()
    """The packages that the rule applies to. Empty if it applies to every source package."""
    beside: dict[Name, Span] = {}
    cuda: Span | None = None
    tools: tuple[Requirement, ...] = ()
    cards: Span | None = None
    """The compute capabilities that the package's kernels are written for."""
    variables: dict[Variable, Template] = {}
    """Environment variables for the build. `{majors}` is replaced by the GPU architectures, as in `80;90`."""
    pages: tuple[Address, ...] = ()
    """The URLs of pages that link to the wheels which the package's authors have built."""
    wheels: tuple[Address, ...] = ()
    """The URLs of the authors' wheels, if no page links to them."""
    built_with: tuple[Number, ...] = ()
    """The CUDA versions in the names of `wheels` that also suit every other CUDA of the same major version."""
    broken_wheels: Span | None = None
    """The releases whose prebuilt wheel does not import, so that the source is built instead."""
    words: dict[Name, str] = {}
    """Extra placeholders for URLs, in addition to `ADDRESS_WORDS` and the minor version of each framework."""
    why: str | None = None

    def applies(self, name: str, releases: Mapping[str, str], cuda: str | None) -> bool:
        if (self.names and name not in self.names) or (self.cuda and not (cuda and cuda in self.cuda)):
            return False
        return all(framework in releases and releases[framework] in span for framework, span in self.beside.items())


class Break(Fact, frozen=True, kw_only=True):
    """A release that changes a package's binary interface, so that wheels built against older releases cannot load."""

    name: Name
    version: Number
    until: datetime.date
    """Wheels that were uploaded after this date are assumed to use the new interface, and are not inspected."""
    old_mark: Mark
    new_mark: Mark
    """A wheel was built against an older release if its binaries contain `old_mark` but not `new_mark`."""


class Companions(Fact, frozen=True, kw_only=True):
    """Packages that use a framework's internals, and whose metadata allows framework releases that they fail with."""

    framework: Name
    names: tuple[Name, ...]


class Family(Fact, frozen=True, kw_only=True):
    """Variants of one project that install the same files, so that an image can hold only one of them."""

    tiers: tuple[tuple[Name, ...], ...]
    """Groups of members, the most preferred first. Members of an earlier group have features that later ones lack."""
    same_versions: bool = False
    """Whether the members are released together, under the same version numbers."""


class Modules(Fact, frozen=True, kw_only=True):
    """The modules of well-known packages. Only these packages are ever added because some code imports them."""

    renamed: dict[Module, Requirement] = {}
    same: tuple[Module, ...] = ()
    """The modules whose package has the same name as the module."""


class PackageFacts(Section, frozen=True, kw_only=True):
    """Everything that the matrix knows about users' packages."""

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
