"""Locking a whole recipe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from builder.events import SILENT, Reporter
from builder.lock.asked import record_asked
from builder.lock.builds import BuildPlanner, Source
from builder.lock.conda import CondaForge
from builder.lock.cuda_parts import lock_parts
from builder.lock.debs import Debian
from builder.lock.direct import address_in
from builder.lock.families import Reduced, reduce_families
from builder.lock.indexes import PythonIndexes
from builder.lock.layers import Placed, by_kind, gather, in_layer
from builder.lock.metadata import Contents, release_in
from builder.lock.names import usual_name
from builder.lock.prebuilt import makers_wheel
from builder.lock.previous import Previous
from builder.lock.solver import Solver
from builder.lock.system import DEBIAN_12, BaseSystem
from builder.lock.wheels import OtherPython, Wheels, leave_out
from builder.matrix import Matrix, load
from builder.matrix.code import narrowed
from builder.model.lock import UNNAMED, Build, LayerName, Lock, LockedFile, Repair, name_in
from builder.model.lockfile import recipe_digest
from builder.model.recipe import SHELL_TOOLS, OwnPackage, Recipe, SourceRelease
from builder.redact import redact
from builder.sources.addresses import Sources
from builder.store.answers import recall
from builder.store.files import Store
from builder.store.parallel import run_all

BuildMetadata = Callable[[Lock], str]

_COMPILER = ("g++", "make")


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
    quick: bool = False,
) -> Lock:
    """Choose every file of a recipe's image.

    `build_metadata` builds a lock's `packages` in a container and gives the METADATA, for a source that declares none.

    Each file of `previous` stays, unless the user's requirements or date rule it out, or nothing needs it any more.
    So do its repairs, to which `repairs` add. To keep the user's base image, `system` must describe the image at
    `previous.base.digest`.

    `others` are the same request on other Pythons. If the user's packages need one of those, it is locked instead.

    If `quick`, the files of Python and the frameworks may be those that were chosen earlier today.
    """
    if system.image and recipe.base:
        system = replace(system, image=replace(system.image, name=recipe.base))
    earlier = Previous(previous, recipe, system)
    debian = Debian(sources, system, earlier.debs, earlier.snapshots, store)
    conda = CondaForge(system.glibc, sources, store, quick=quick)
    indexes = PythonIndexes(recipe.environment.python, system.glibc, sources, store)
    if recipe.debian and system.debs is None:
        reporter.warn(f"Your base image must have what Debian calls {', '.join(recipe.debian)}.")

    def locker(recipe: Recipe) -> _Locker:
        solver = Solver(indexes.for_python(recipe.environment.python), reporter)
        kept = earlier.for_recipe(recipe)
        return _Locker(
            recipe, solver, debian, conda, matrix=matrix or load(), previous=kept, build_metadata=build_metadata
        )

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
        conda: CondaForge,
        *,
        matrix: Matrix,
        previous: Previous,
        build_metadata: BuildMetadata | None,
    ) -> None:
        self._recipe, self._solver, self._debian, self._conda = recipe, solver, debian, conda
        self._indexes, self._sources, self._store = solver.indexes, solver.indexes.sources, solver.indexes.store
        self._system, self._previous, self._build_metadata = debian.system, previous, build_metadata
        self._wheels = Wheels(
            recipe, solver, matrix=matrix, previous=previous, describe=self._describe, quick=conda.quick
        )
        self._settled: Placed = []
        """What the user's Python packages cannot change."""

    def lock(self, repairs: Sequence[Repair], others: Iterable[Recipe]) -> Lock:
        def frameworks() -> Placed:
            return by_kind(self._wheels.framework.files)

        jobs = [self._from_conda_forge, self._unpacked, frameworks, self._from_debian]
        conda, unpacked, _, _ = run_all(jobs, self._store)
        self._settled = conda + unpacked
        python, applied = self._wheels.choose(others=others, repairs=repairs)
        reduced = self._one_of_each_family(python)
        python = self._with_makers_wheels(reduced.files)
        locked = self._complete(python, self._debian_needs(python, applied), self._recipe.extras.own)
        locked = replace(locked, repairs=tuple(applied), replacements=tuple(reduced.replacements))
        return record_asked(locked, self._recipe)

    def _one_of_each_family(self, python: Sequence[LockedFile]) -> Reduced:
        asked = {*filter(None, map(name_in, self._recipe.extras.packages))}
        families, of_framework = self._wheels.facts.matrix.packages.families, self._wheels.framework.versions
        reduced = reduce_families(python, families, of_framework=of_framework, asked=asked)
        for note in reduced.notes:
            self._solver.reporter.note(note)
        for warning in reduced.warnings:
            self._solver.reporter.warn(warning)
        return reduced

    def _describe(self, file: LockedFile, contents: Contents) -> SourceRelease:
        assert self._build_metadata, "only a container can tell what this source requires"
        alone = self._complete([*self._wheels.framework.files, replace(file, name=UNNAMED)])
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

    def _with_makers_wheels(self, python: Sequence[LockedFile]) -> list[LockedFile]:
        """Put a maker's prebuilt wheel in place of each source, unless build variables or hashes ask for that."""

        hashed = {name for name, _ in self._recipe.extras.hashes}

        def best(file: LockedFile) -> LockedFile:
            if file.is_wheel or file.url or file.name in hashed or file == self._previous.packages.get(file.name):
                return file
            kept, reporter = self._previous.direct, self._solver.reporter
            return makers_wheel(file, self._wheels.facts, self._indexes, kept=kept, reporter=reporter) or file

        return list(python if self._recipe.extras.build_variables else map(best, python))

    def _complete(self, python: Sequence[LockedFile], apt: Sequence[str] = (), own: Sequence[OwnPackage] = ()) -> Lock:
        """The lock with these Python packages, further packages of Debian's, and those of the project's own."""
        recipe = self._recipe
        names = set(map(usual_name, self._wheels.framework.versions))
        below = [file for file in python if usual_name(file.name) in names and not file.url]
        above = [file for file in python if file not in below and file.name not in {one.name for one in own}]
        placed = self._settled + by_kind(below) + in_layer("packages", above) + self._from_debian(apt)
        if not all(file.is_wheel for file in below):
            placed += in_layer("installers", self._tools("installers", recipe.installers.build_requirements))

        archives = [file for file in above if not file.is_wheel]
        sources = [Source(file.name, self._indexes.contents(file).needs, url=file.url) for file in archives]
        sources += [Source(package.name, package.needs, folder=package.folder) for package in own]
        planner = BuildPlanner(recipe, self._wheels.facts, below=below, above=above, lock_tools=self._tools)
        builds, tools = planner.plan(sources)
        placed += tools + in_layer("toolchain", self._compilers(sources, builds, placed))
        has_cuda = any(build.architectures for build in builds)
        return Lock(
            environment=narrowed(recipe.environment, builds),
            recipe=recipe_digest(recipe),
            snapshots=self._debian.snapshots,
            layers=gather(placed),
            base=self._system.image,
            builds=tuple(builds if self._system.debs is not None else (replace(one, compiler={}) for one in builds)),
            architectures=recipe.architectures if has_cuda else (),
        )

    def _compilers(self, sources: Sequence[Source], builds: Sequence[Build], placed: Placed) -> list[LockedFile]:
        """The CUDA parts and Debian packages that builds run on. They do not depend on the image's `apt` layer."""
        recipe = self._recipe
        toolchain = recipe.toolchain if any(build.architectures for build in builds) else None
        files = []
        if toolchain and not recipe.has_devel:
            files = lock_parts(toolchain.parts, self._previous, self._indexes, self._debian)
        if not builds or self._system.debs is None:
            return files

        # A library with no headers is of no use to a build, and would only keep it from being reused.
        wanted = [name for name in recipe.extras.apt if name.endswith("-dev") or not name.startswith("lib")]
        if set(SHELL_TOOLS) <= set(wanted):  # nor are the tools that `tools` adds
            wanted = [name for name in wanted if name not in SHELL_TOOLS]
        if any(source.needs.language != "python" for source in sources):
            wanted += [*_COMPILER, *(toolchain.debian if toolchain else ())]
        if any(source.needs.runs_git for source in sources):
            wanted.append("git")
        base = {file for layer, file in placed if layer == "base"}
        chosen = self._debian.lock(base=recipe.debian, builders=wanted) if wanted else []
        return [*files, *(file for _, file in chosen if file not in base)]

    def _from_debian(self, apt: Sequence[str] = ()) -> Placed:
        return self._debian.lock(base=self._recipe.debian, apt=[*self._recipe.extras.apt, *apt])

    def _from_conda_forge(self) -> Placed:
        recipe, previous, channel = self._recipe, self._previous, self._conda
        python = previous.whole_python() or channel.python(recipe.environment.python, recipe.conda, previous.python)
        micromamba = previous.installer("micromamba", "conda-forge")
        return [
            *in_layer("python", python),
            ("installers", micromamba or channel.tool("micromamba", recipe.installers.micromamba)),
        ]

    def _unpacked(self) -> Placed:
        previous = self._previous
        parts = lock_parts(self._recipe.cuda_parts, previous, self._indexes, self._debian)
        return [*by_kind(parts), ("installers", previous.installer("uv", "pypi") or self._uv())]

    def _uv(self) -> LockedFile:
        """Its page lists thousands of files, and the one of an exact version does not change."""
        version, indexes = self._recipe.installers.uv, self._indexes
        find = partial(indexes.tool, "uv", version)
        question = (redact(self._sources.root("pypi")), version, indexes.glibc)
        return find() if "*" in version else recall(self._store, "uv", question, LockedFile, find)

    def _tools(self, layer: LayerName, requirements: Sequence[str]) -> list[LockedFile]:
        return self._solver.lock(self._previous.tools_problem(layer, requirements))
