"""Selects the packages to check, and decides which of them are required to work."""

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
    """The packages that the user added to an environment's frameworks. All names are normalized."""

    inventory: Inventory
    packages: tuple[str, ...] = ()
    """The packages to check, with each dependency before the packages that need it."""
    required: frozenset[str] = frozenset()
    """The packages that must work. A problem with any other package is only a warning."""
    frameworks: frozenset[str] = frozenset()
    """The frameworks' own packages, which training has already checked."""
    requires: Mapping[str, list[Requirement]] = field(default_factory=dict)
    """The requirements of each installed package that apply in this environment, not counting extras."""
    required_local: frozenset[str] = frozenset()
    """The local packages that fail verification if their own code is broken."""

    @property
    def compiled(self) -> set[str]:
        """The packages that envbuild compiled from CUDA source."""
        builds = self.inventory.lock.builds if self.inventory.lock else ()
        return _as_installed((build.name for build in builds if build.architectures), self.inventory)

    def is_optional(self, name: str) -> bool:
        """Return whether a package in a locked environment may be broken without failing verification."""
        return self.inventory.lock is not None and name not in self.required

    def with_dependencies(self, names: Iterable[str]) -> list[str]:
        """Return the given packages and all of their installed dependencies, with dependencies first."""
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


def select(target: Target, inventory: Inventory, required: Collection[str] | None) -> PackageSelection:
    """Select the packages that the user requested, and any others that were not installed for a framework.

    `required` lists the requirements that must work. If it is None, the lock's list is used.
    """
    lock, installed = inventory.lock, set(inventory.distributions)
    frameworks, companions = _framework_distributions(inventory)
    required_names = _as_installed(_required(lock, required), inventory)
    requested = companions | required_names | _requested_in(lock)
    others = installed - _preinstalled_in(lock) - _INSTALLERS
    chosen = (requested & installed | {name for name in others if not _CUDA_WHEEL.fullmatch(name)}) - frameworks
    if not chosen:
        return PackageSelection(inventory)

    facts = target.run_script(SCRIPTS / "requirements.py", {}).facts
    # If the metadata cannot be read, the packages are still imported.
    declared = {name: _parse(facts.get("requires", {}).get(name, ())) for name in installed}
    markers = facts.get("markers", {}) | {"extra": ""}
    requires = {name: [item for item in declared[name] if _applies(item, markers)] for name in installed}
    graph = PackageSelection(inventory, requires=requires)
    if not lock:
        # A framework's GPU support is often one of its extras.
        dependencies = [requirement.name for name in frameworks & installed for requirement in declared[name]]
        chosen -= set(graph.with_dependencies(dependencies)) - requested
    ordered = tuple(name for name in graph.with_dependencies(chosen) if name in chosen)
    return PackageSelection(inventory, ordered, frozenset(required_names), frozenset(frameworks & installed), requires)


def with_required_local(selection: PackageSelection, with_binaries: Collection[str]) -> PackageSelection:
    """Mark the local packages as required, except compiled extensions in subdirectories, which are often optional."""
    local = local_packages(selection.inventory)
    needed = (name for name, directory in local.items() if directory == "." or name not in with_binaries)
    return replace(selection, required_local=frozenset(needed))


def local_packages(inventory: Inventory) -> dict[str, str]:
    """Return the directory of each local package, by its installed name."""
    builds = inventory.lock.local_packages if inventory.lock else []
    guessed = {name: str(build.directory) for build in builds for name in _as_installed([build.name], inventory)}
    return guessed | {build.name: str(build.directory) for build in builds}


def _required(lock: Lock | None, required: Collection[str] | None) -> set[str]:
    if not lock:
        return set()
    return set(lock.required) if required is None else lock.packages_for(required)


def _as_installed(names: Iterable[str], inventory: Inventory) -> set[str]:
    """Add the installed names of local packages whose real name was not known until they were built.

    Those are assumed to be the installed packages that the lock does not list.
    """
    found, lock, installed = set(names), inventory.lock, inventory.distributions.keys()
    if lock and found & {build.name for build in lock.local_packages} - installed:
        return found | installed - _preinstalled_in(lock) - _requested_in(lock) - _INSTALLERS
    return found


def _framework_distributions(inventory: Inventory) -> tuple[set[str], set[str]]:
    """Return the package names of the frameworks themselves, and those of their companions, such as torchvision."""
    distributions: set[str] = set()
    companions: set[str] = set()
    for framework in inventory.frameworks:
        traits = profile(framework.name)
        distributions.update(traits.distributions, traits.other_builds, traits.binaries)
        companions.update(traits.companions)
        if bundled := traits.bundled_front_end(release_of(framework.version)):
            distributions.update(profile(bundled).distributions)
    return distributions, companions


def _requested_in(lock: Lock | None) -> set[str]:
    if not lock:
        return set()
    return {
        *lock.required,
        *lock.optional,
        *(build.name for build in lock.builds),
        *(canonicalize_name(file.name) for file in lock.layers.get("packages", ())),
    }


def _preinstalled_in(lock: Lock | None) -> set[str]:
    """Return the packages that a lock installs in the layers below the user's packages."""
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
