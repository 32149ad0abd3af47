"""Locking a whole recipe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from builder.events import SILENT, Reporter
from builder.lock.asked import record_asked
from builder.lock.conda import CondaForge
from builder.lock.cuda_parts import lock_parts
from builder.lock.debs import Debian
from builder.lock.direct import address_in
from builder.lock.indexes import PythonIndexes
from builder.lock.layers import Placed, by_kind, gather, in_layer
from builder.lock.metadata import Contents, release_in
from builder.lock.names import framework_distributions, usual_name
from builder.lock.previous import Previous
from builder.lock.solver import Solver
from builder.lock.system import DEBIAN_12, BaseSystem
from builder.lock.wheels import OtherPython, Wheels, leave_out
from builder.matrix import Matrix, load
from builder.model.lock import LayerName, Lock, LockedFile, Repair
from builder.model.lockfile import recipe_digest
from builder.model.recipe import Recipe, SourceRelease
from builder.sources.addresses import Sources
from builder.store.files import Store
from builder.store.parallel import run_all

BuildMetadata = Callable[[Lock], str]

_COMPILER = ("g++", "make")
_TOOLS_OF_THEIR_OWN = {"setuptools", "wheel"}
_BUILT_AGAINST = {"numpy", "scipy"}


def lock(
    recipe: Recipe,
    sources: Sources,
    store: Store,
    reporter: Reporter = SILENT,
    *,
    system: BaseSystem = DEBIAN_12,
    build_metadata: BuildMetadata | None = None,
    previous: Lock | None = None,
    matrix: Matrix | None = None,
    repairs: Sequence[Repair] = (),
    others: Iterable[Recipe] = (),
) -> Lock:
    """Choose every file of a recipe's image.

    `build_metadata` builds a lock's `packages` in a container and gives the METADATA, for a source that declares none.

    Each file of `previous` stays, unless the user's requirements or date rule it out, or nothing needs it any more.
    So do its repairs, to which `repairs` add. To keep the user's base image, `system` must describe the image at
    `previous.base.digest`.

    `others` are the same request on other Pythons. If the user's packages need one of those, it is locked instead.
    """
    if system.image and recipe.base:
        system = replace(system, image=replace(system.image, name=recipe.base))
    earlier = Previous(previous, recipe, system)
    debian = Debian(sources, system, earlier.debs, earlier.snapshots)
    indexes = PythonIndexes(recipe.environment.python, system.glibc, sources, store)
    if recipe.debian and system.debs is None:
        reporter.warn(f"Your base image must have what Debian calls {', '.join(recipe.debian)}.")

    def locker(recipe: Recipe) -> _Locker:
        solver = Solver(indexes.for_python(recipe.environment.python), reporter)
        kept = earlier.for_recipe(recipe)
        return _Locker(recipe, solver, debian, matrix=matrix or load(), previous=kept, build_metadata=build_metadata)

    try:
        return locker(recipe).lock(repairs, others)
    except OtherPython as better:
        environment = better.recipe.environment
        reporter.note(f"{better}, so the image gets Python {environment.python}: {environment.name}.")
        return locker(better.recipe).lock(repairs, ())


def can_lock(recipe: Recipe, sources: Sources, store: Store, matrix: Matrix) -> bool:
    """Whether a recipe's Python packages can be had, none of them in a stale release. No container is used."""
    solver = Solver(PythonIndexes(recipe.environment.python, DEBIAN_12.glibc, sources, store))
    previous = Previous(None, recipe, DEBIAN_12)
    added = Wheels(recipe, solver, matrix=matrix, previous=previous, describe=leave_out).try_out()
    return added is not None and not added.stale


def try_packages(recipe: Recipe, sources: Sources, store: Store, matrix: Matrix, others: Iterable[Recipe]) -> str:
    """Return the Python on which a recipe's packages can be had, or raise the refusal that locking would.

    Those that come from an address are not tried, so nothing is fetched from a place that a stranger names.
    """

    def from_indexes(recipe: Recipe) -> Recipe:
        packages = tuple(text for text in recipe.extras.packages if not address_in(text))
        return replace(recipe, extras=replace(recipe.extras, packages=packages, hashes=()))

    recipe = from_indexes(recipe)
    solver = Solver(PythonIndexes(recipe.environment.python, DEBIAN_12.glibc, sources, store))
    wheels = Wheels(recipe, solver, matrix=matrix, previous=Previous(None, recipe, DEBIAN_12), describe=leave_out)
    try:
        wheels.choose(others=map(from_indexes, others))
    except OtherPython as better:
        return better.recipe.environment.python
    return recipe.environment.python


def lacking_in_debian(names: Iterable[str], sources: Sources) -> list[str]:
    index = Debian(sources, DEBIAN_12).index
    return [name for name in names if name not in index]


class _Locker:
    def __init__(
        self,
        recipe: Recipe,
        solver: Solver,
        debian: Debian,
        *,
        matrix: Matrix,
        previous: Previous,
        build_metadata: BuildMetadata | None,
    ) -> None:
        self._recipe, self._solver, self._debian = recipe, solver, debian
        self._indexes, self._sources, self._store = solver.indexes, solver.indexes.sources, solver.indexes.store
        self._system, self._previous, self._build_metadata = debian.system, previous, build_metadata
        self._wheels = Wheels(recipe, solver, matrix=matrix, previous=previous, describe=self._describe)
        self._settled: Placed = []
        """What the user's Python packages cannot change."""

    def lock(self, repairs: Sequence[Repair], others: Iterable[Recipe]) -> Lock:
        def frameworks() -> Placed:
            return by_kind(self._wheels.framework.files)

        jobs = [self._from_conda_forge, self._unpacked, frameworks, lambda: self._from_debian((), compiler=False)]
        conda, unpacked, _, _ = run_all(jobs, self._store)
        self._settled = conda + unpacked
        python, applied = self._wheels.choose(others=others, repairs=repairs)
        return replace(self._complete(python, self._debian_needs(python, applied)), repairs=tuple(applied))

    def _describe(self, file: LockedFile, contents: Contents) -> SourceRelease:
        assert self._build_metadata, "only a container can tell what this source requires"
        alone = self._complete([*self._wheels.framework.files, replace(file, name="unnamed")])
        release = release_in({"METADATA": self._build_metadata(alone)})
        assert release
        return release

    def _debian_needs(self, python: Sequence[LockedFile], repairs: Sequence[Repair]) -> list[str]:
        """The Debian packages that the Python ones open or run, and that the user has not asked for."""
        needs = self._wheels.facts.debian_for(python)
        for repair in repairs:
            if repair.kind == "debian":
                needs.setdefault(repair.package, []).append(repair.value)
        wanted = []
        for package, names in needs.items():
            lacking = [name for name in names if name not in self._recipe.extras.apt]
            if lacking and self._system.debs is None:
                self._solver.reporter.warn(
                    f"For {package}, your base image must have what Debian calls {', '.join(lacking)}."
                )
            else:
                wanted += lacking
        return wanted

    def _complete(self, python: Sequence[LockedFile], apt: Sequence[str] = ()) -> Lock:
        """The lock with these Python packages, and these of Debian's beside the recipe's."""
        recipe = self._recipe
        names = set(map(usual_name, self._wheels.framework.versions))
        below = [file for file in python if usual_name(file.name) in names and not file.url]
        above = [file for file in python if file not in below]
        built = [self._indexes.contents(file) for file in above if not file.is_wheel]
        placed = self._settled + by_kind(below) + in_layer("packages", above)
        if not all(file.is_wheel for file in below):
            placed += in_layer("installers", self._tools("installers", recipe.installers.build_requirements))
        if built:
            placed += in_layer("builders", self._build_tools(python, built))
        placed += self._from_debian(apt, compiler=any(contents.needs.language != "python" for contents in built))
        layers = gather(placed)
        locked = Lock(recipe.environment, recipe_digest(recipe), self._debian.snapshots, layers, self._system.image)
        return record_asked(locked, recipe)

    def _from_debian(self, apt: Sequence[str], *, compiler: bool) -> Placed:
        builders = _COMPILER if compiler and self._system.debs is not None else ()
        return self._debian.lock(base=self._recipe.debian, apt=[*self._recipe.extras.apt, *apt], builders=builders)

    def _from_conda_forge(self) -> Placed:
        recipe, previous = self._recipe, self._previous
        channel = CondaForge(self._system.glibc, self._sources, self._store)
        python = previous.whole_python() or channel.python(recipe.environment.python, recipe.conda, previous.python)
        micromamba = previous.installer("micromamba", "conda-forge")
        return [
            *in_layer("python", python),
            ("installers", micromamba or channel.tool("micromamba", recipe.installers.micromamba)),
        ]

    def _unpacked(self) -> Placed:
        previous = self._previous
        parts = lock_parts(self._recipe.cuda_parts, previous, self._indexes, self._debian)
        uv = previous.installer("uv", "pypi") or self._indexes.tool("uv", self._recipe.installers.uv)
        return [*by_kind(parts), ("installers", uv)]

    def _tools(self, layer: LayerName, requirements: Sequence[str]) -> list[LockedFile]:
        return self._solver.lock(self._previous.tools_problem(layer, requirements))

    def _build_tools(self, python: Sequence[LockedFile], built: Sequence[Contents]) -> list[LockedFile]:
        """What builds the user's source packages.

        Extensions must be built against the numpy and the framework that they will run with, so those are not replaced.
        """
        present = {file.name for file in python} - _TOOLS_OF_THEIR_OWN
        asked = dict.fromkeys(text for contents in built for text in contents.needs.requires)
        supplied = {*present, "oldest-supported-numpy"}
        wanted = [text for text in asked if canonicalize_name(Requirement(text).name) not in supplied]
        files = self._tools("builders", [*self._recipe.installers.build_requirements, *wanted])
        shared = present & (_BUILT_AGAINST | framework_distributions())
        return [file for file in files if file.name not in shared]
