"""Which packages are checked, and which of them must work."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import profile, release_of
from envbuild.model.lock import LayerName, Lock
from envbuild.model.requirement_lines import standard

_INSTALLERS = {"pip", "setuptools", "wheel"}
_CUDA_WHEEL = re.compile(r"nvidia-(cu(?!df|ml)|nccl|nv(jitlink|shmem|tx|vm)).*")


@dataclass(frozen=True)
class PackageSelection:
    """The added packages of an environment. Every name is normalised."""

    inventory: Inventory
    packages: tuple[str, ...] = ()
    """Dependencies come before what needs them."""
    named: frozenset[str] = frozenset()
    """Those whose faults fail verification."""
    frameworks: frozenset[str] = frozenset()
    """The distributions that training has checked."""
    requires: Mapping[str, list[Requirement]] = field(default_factory=dict)
    """What each installed distribution requires here, without its extras."""
    needed_local: frozenset[str] = frozenset()
    """The local packages whose own faults fail verification."""

    @property
    def compiled(self) -> set[str]:
        """Those that envbuild built from CUDA source."""
        lock = self.inventory.lock
        return _as_installed((one.name for one in lock.builds if one.architectures), self.inventory) if lock else set()

    def tolerates(self, name: str) -> bool:
        """Whether a package is let off only because it is not named."""
        return self.inventory.lock is not None and name not in self.named

    def with_dependencies(self, names: Iterable[str]) -> list[str]:
        """Some distributions and all that they need, dependencies first."""
        ordered: list[str] = []
        seen = set()

        def visit(name: str) -> None:
            if name in seen or name not in self.requires:
                return
            seen.add(name)
            for requirement in self.requires[name]:
                visit(requirement.name)
            ordered.append(name)

        for name in sorted(names):
            visit(name)
        return ordered


def select(target: Target, inventory: Inventory, named: Collection[str] | None) -> PackageSelection:
    """Choose all that is installed beside the frameworks and their own dependencies, and all that was asked for."""
    lock, installed = inventory.lock, set(inventory.distributions)
    frameworks, companions = _framework_distributions(inventory)
    must_work = _as_installed(_must_work(lock, named), inventory)
    asked = companions | must_work | _asked_in(lock)
    unasked = installed - _below_in(lock) - _INSTALLERS
    chosen = (asked & installed | {name for name in unasked if not _CUDA_WHEEL.fullmatch(name)}) - frameworks
    if not chosen:
        return PackageSelection(inventory)

    facts = target.run_script(SCRIPTS / "requirements.py", {}).facts
    # If the metadata cannot be read, the packages are still imported.
    stated = {name: _parse(facts.get("requires", {}).get(name, ())) for name in installed}
    markers = facts.get("markers", {}) | {"extra": ""}
    requires = {name: [one for one in stated[name] if _applies(one, markers)] for name in installed}
    graph = PackageSelection(inventory, requires=requires)
    if not lock:
        # A framework's GPU support is often one of its extras.
        brought = [requirement.name for name in frameworks & installed for requirement in stated[name]]
        chosen -= set(graph.with_dependencies(brought)) - asked
    ordered = tuple(name for name in graph.with_dependencies(chosen) if name in chosen)
    return PackageSelection(inventory, ordered, frozenset(must_work), frozenset(frameworks & installed), requires)


def with_needed_local(selection: PackageSelection, with_binaries: Collection[str]) -> PackageSelection:
    """Require the local packages, except extensions in a subdirectory: repositories often have optional ones."""
    local = local_packages(selection.inventory)
    needed = (name for name, directory in local.items() if directory == "." or name not in with_binaries)
    return replace(selection, needed_local=frozenset(needed))


def local_packages(inventory: Inventory) -> dict[str, str]:
    """Return the directory of each local package, by its installed name."""
    builds = inventory.lock.local_packages if inventory.lock else []
    guessed = {name: str(build.directory) for build in builds for name in _as_installed([build.name], inventory)}
    return guessed | {build.name: str(build.directory) for build in builds}


def _must_work(lock: Lock | None, named: Collection[str] | None) -> set[str]:
    if not lock:
        return set()
    return set(lock.required) if named is None else lock.packages_for(named)


def _as_installed(names: Iterable[str], inventory: Inventory) -> set[str]:
    """Follow an own package to its real name, which only building it may tell: one that the lock does not have."""
    found, lock, installed = set(names), inventory.lock, inventory.distributions.keys()
    if lock and found & {build.name for build in lock.local_packages} - installed:
        return found | installed - _below_in(lock) - _asked_in(lock) - _INSTALLERS
    return found


def _framework_distributions(inventory: Inventory) -> tuple[set[str], set[str]]:
    """Those of the frameworks themselves, and those of their companions."""
    own: set[str] = set()
    companions: set[str] = set()
    for framework in inventory.frameworks:
        known = profile(framework.name)
        own.update(known.distributions, known.other_builds, known.binaries)
        companions.update(known.companions)
        if bundled := known.bundled_front_end(release_of(framework.version)):
            own.update(profile(bundled).distributions)
    return own, companions


def _asked_in(lock: Lock | None) -> set[str]:
    if not lock:
        return set()
    return {
        *lock.required,
        *lock.optional,
        *(build.name for build in lock.builds),
        *(canonicalize_name(file.name) for file in lock.layers.get("packages", ())),
    }


def _below_in(lock: Lock | None) -> set[str]:
    """What a lock installs below the user's packages."""
    if not lock:
        return set()
    layers: tuple[LayerName, ...] = ("cuda", "cudnn", "python", "framework", "devel")
    return {canonicalize_name(file.name) for layer in layers for file in lock.layers.get(layer, ())}


def _parse(lines: Iterable[str]) -> list[Requirement]:
    found = []
    for line in filter(None, map(standard, lines)):
        requirement = Requirement(line)
        requirement.name = canonicalize_name(requirement.name)
        found.append(requirement)
    return found


def _applies(requirement: Requirement, markers: dict[str, str]) -> bool:
    try:
        return not requirement.marker or requirement.marker.evaluate(markers)
    except (ValueError, KeyError):  # a comparison that has no meaning
        return False
