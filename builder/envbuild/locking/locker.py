"""Locking a whole recipe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from envbuild.cache.answers import recall
from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.locking.asked import record_asked
from envbuild.locking.builds import BuildPlanner, SourceToBuild
from envbuild.locking.conda import CondaForge
from envbuild.locking.cuda_parts import lock_parts
from envbuild.locking.debs import Debian
from envbuild.locking.direct import address_in
from envbuild.locking.families import Reduced, reduce_families
from envbuild.locking.indexes import PythonIndexes
from envbuild.locking.layers import Placed, by_kind, gather, in_layer
from envbuild.locking.metadata import ArchiveMetadata, release_in
from envbuild.locking.names import usual_name
from envbuild.locking.prebuilt import makers_wheel
from envbuild.locking.previous import Previous
from envbuild.locking.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.system import DEBIAN_12, BaseSystem
from envbuild.locking.wheels import OtherPython, Wheels, leave_out
from envbuild.matrix import Matrix, load
from envbuild.matrix.code import narrowed
from envbuild.model.lock import UNNAMED, LayerName, Lock, LockedFile, Repair, SourceBuild, name_in
from envbuild.model.lock_spec import SHELL_TOOLS, LocalPackage, LockSpec, SourceRelease
from envbuild.model.lockfile import spec_digest
from envbuild.util.redact import redact
from envbuild.util.reporter import SILENT, Reporter

BuildMetadata = Callable[[Lock], str]

_COMPILER = ("g++", "make")


def lock(
    lock_spec: LockSpec,
    sources: Sources,
    cache: Cache,
    reporter: Reporter = SILENT,
    *,
    system: BaseSystem = DEBIAN_12,
    build_metadata: BuildMetadata | None = None,
    previous: Lock | None = None,
    matrix: Matrix | None = None,
    repairs: Sequence[Repair] = (),
    others: Iterable[LockSpec] = (),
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
    if system.image and lock_spec.base:
        system = replace(system, image=replace(system.image, name=lock_spec.base))
    earlier = Previous(previous, lock_spec, system)
    debian = Debian(sources, system, earlier.debs, earlier.snapshots, cache)
    conda = CondaForge(system.glibc, sources, cache, quick=quick)
    indexes = PythonIndexes(lock_spec.environment.python, system.glibc, sources, cache)
    if lock_spec.debian and system.debs is None:
        reporter.warn(f"Your base image must have what Debian calls {', '.join(lock_spec.debian)}.")

    def locker(lock_spec: LockSpec) -> _Locker:
        solver = PackageSolver(indexes.for_python(lock_spec.environment.python), reporter)
        kept = earlier.for_lock_spec(lock_spec)
        return _Locker(
            lock_spec, solver, debian, conda, matrix=matrix or load(), previous=kept, build_metadata=build_metadata
        )

    try:
        return locker(lock_spec).lock(repairs, others)
    except OtherPython as better:
        environment = better.lock_spec.environment
        reporter.note(f"{better}, so the image gets Python {environment.python}: {environment.name}.")
        return locker(better.lock_spec).lock(repairs, ())


def can_lock(lock_spec: LockSpec, sources: Sources, cache: Cache, matrix: Matrix) -> bool:
    """Whether a recipe's Python packages can be had, none of them in a stale release. No container is used."""
    solver = PackageSolver(PythonIndexes(lock_spec.environment.python, DEBIAN_12.glibc, sources, cache))
    previous = Previous(None, lock_spec, DEBIAN_12)
    added = Wheels(lock_spec, solver, matrix=matrix, previous=previous, describe=leave_out).try_out()
    return added is not None and not added.stale


def try_packages(
    lock_spec: LockSpec, sources: Sources, cache: Cache, matrix: Matrix, others: Iterable[LockSpec]
) -> str:
    """Return the Python on which a recipe's packages can be had, or raise the refusal that locking would.

    Those that come from an address are not tried, so nothing is fetched from a place that a stranger names.
    """

    def from_indexes(lock_spec: LockSpec) -> LockSpec:
        packages = tuple(text for text in lock_spec.user_packages.packages if not address_in(text))
        return replace(lock_spec, user_packages=replace(lock_spec.user_packages, packages=packages, hashes=()))

    lock_spec = from_indexes(lock_spec)
    solver = PackageSolver(PythonIndexes(lock_spec.environment.python, DEBIAN_12.glibc, sources, cache))
    wheels = Wheels(lock_spec, solver, matrix=matrix, previous=Previous(None, lock_spec, DEBIAN_12), describe=leave_out)
    try:
        wheels.choose(others=map(from_indexes, others))
    except OtherPython as better:
        return better.lock_spec.environment.python
    return lock_spec.environment.python


def lacking_in_debian(names: Iterable[str], sources: Sources) -> list[str]:
    index = Debian(sources, DEBIAN_12).index
    return [name for name in names if name not in index]


class _Locker:
    def __init__(
        self,
        lock_spec: LockSpec,
        solver: PackageSolver,
        debian: Debian,
        conda: CondaForge,
        *,
        matrix: Matrix,
        previous: Previous,
        build_metadata: BuildMetadata | None,
    ) -> None:
        self._lock_spec, self._solver, self._debian, self._conda = lock_spec, solver, debian, conda
        self._indexes, self._sources, self._cache = solver.indexes, solver.indexes.sources, solver.indexes.cache
        self._system, self._previous, self._build_metadata = debian.system, previous, build_metadata
        self._wheels = Wheels(
            lock_spec, solver, matrix=matrix, previous=previous, describe=self._describe, quick=conda.quick
        )
        self._settled: Placed = []
        """What the user's Python packages cannot change."""

    def lock(self, repairs: Sequence[Repair], others: Iterable[LockSpec]) -> Lock:
        def frameworks() -> Placed:
            return by_kind(self._wheels.framework.files)

        jobs = [self._from_conda_forge, self._unpacked, frameworks, self._from_debian]
        conda, unpacked, _, _ = run_all(jobs, self._cache)
        self._settled = conda + unpacked
        python, applied = self._wheels.choose(others=others, repairs=repairs)
        reduced = self._one_of_each_family(python)
        python = self._with_makers_wheels(reduced.files)
        locked = self._complete(
            python, self._debian_needs(python, applied), self._lock_spec.user_packages.local_packages
        )
        locked = replace(locked, repairs=tuple(applied), replacements=tuple(reduced.replacements))
        return record_asked(locked, self._lock_spec)

    def _one_of_each_family(self, python: Sequence[LockedFile]) -> Reduced:
        asked = {*filter(None, map(name_in, self._lock_spec.user_packages.packages))}
        families, of_framework = self._wheels.facts.matrix.packages.families, self._wheels.framework.versions
        reduced = reduce_families(python, families, of_framework=of_framework, asked=asked)
        for note in reduced.notes:
            self._solver.reporter.note(note)
        for warning in reduced.warnings:
            self._solver.reporter.warn(warning)
        return reduced

    def _describe(self, file: LockedFile, contents: ArchiveMetadata) -> SourceRelease:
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
            lacking = [name for name in names if name not in self._lock_spec.user_packages.apt]
            if lacking and self._system.debs is None:
                self._solver.reporter.warn(
                    f"For {package}, your base image must have what Debian calls {', '.join(lacking)}."
                )
            else:
                wanted += lacking
        return wanted

    def _with_makers_wheels(self, python: Sequence[LockedFile]) -> list[LockedFile]:
        """Put a maker's prebuilt wheel in place of each source, unless build variables or hashes ask for that."""

        hashed = {name for name, _ in self._lock_spec.user_packages.hashes}

        def best(file: LockedFile) -> LockedFile:
            if file.is_wheel or file.url or file.name in hashed or file == self._previous.packages.get(file.name):
                return file
            kept, reporter = self._previous.direct, self._solver.reporter
            return makers_wheel(file, self._wheels.facts, self._indexes, kept=kept, reporter=reporter) or file

        return list(python if self._lock_spec.user_packages.build_variables else map(best, python))

    def _complete(
        self, python: Sequence[LockedFile], apt: Sequence[str] = (), own: Sequence[LocalPackage] = ()
    ) -> Lock:
        """The lock with these Python packages, further packages of Debian's, and those of the project's own."""
        lock_spec = self._lock_spec
        names = set(map(usual_name, self._wheels.framework.versions))
        below = [file for file in python if usual_name(file.name) in names and not file.url]
        above = [file for file in python if file not in below and file.name not in {one.name for one in own}]
        placed = self._settled + by_kind(below) + in_layer("packages", above) + self._from_debian(apt)
        if not all(file.is_wheel for file in below):
            placed += in_layer("installers", self._tools("installers", lock_spec.installers.build_requirements))

        archives = [file for file in above if not file.is_wheel]
        sources = [SourceToBuild(file.name, self._indexes.contents(file).needs, url=file.url) for file in archives]
        sources += [SourceToBuild(package.name, package.needs, directory=package.directory) for package in own]
        planner = BuildPlanner(lock_spec, self._wheels.facts, below=below, above=above, lock_tools=self._tools)
        builds, tools = planner.plan(sources)
        placed += tools + in_layer("toolchain", self._compilers(sources, builds, placed))
        has_cuda = any(build.architectures for build in builds)
        return Lock(
            environment=narrowed(lock_spec.environment, builds),
            spec_digest=spec_digest(lock_spec),
            snapshots=self._debian.snapshots,
            layers=gather(placed),
            base=self._system.image,
            builds=tuple(builds if self._system.debs is not None else (replace(one, compiler={}) for one in builds)),
            architectures=lock_spec.architectures if has_cuda else (),
        )

    def _compilers(
        self, sources: Sequence[SourceToBuild], builds: Sequence[SourceBuild], placed: Placed
    ) -> list[LockedFile]:
        """The CUDA parts and Debian packages that builds run on. They do not depend on the image's `apt` layer."""
        lock_spec = self._lock_spec
        toolchain = lock_spec.toolchain if any(build.architectures for build in builds) else None
        files = []
        if toolchain and not lock_spec.has_devel:
            files = lock_parts(toolchain.parts, self._previous, self._indexes, self._debian)
        if not builds or self._system.debs is None:
            return files

        # A library with no headers is of no use to a build, and would only keep it from being reused.
        wanted = [name for name in lock_spec.user_packages.apt if name.endswith("-dev") or not name.startswith("lib")]
        if set(SHELL_TOOLS) <= set(wanted):  # nor are the tools that `tools` adds
            wanted = [name for name in wanted if name not in SHELL_TOOLS]
        if any(source.needs.language != "python" for source in sources):
            wanted += [*_COMPILER, *(toolchain.debian if toolchain else ())]
        if any(source.needs.runs_git for source in sources):
            wanted.append("git")
        base = {file for layer, file in placed if layer == "base"}
        chosen = self._debian.lock(base=lock_spec.debian, builders=wanted) if wanted else []
        return [*files, *(file for _, file in chosen if file not in base)]

    def _from_debian(self, apt: Sequence[str] = ()) -> Placed:
        return self._debian.lock(base=self._lock_spec.debian, apt=[*self._lock_spec.user_packages.apt, *apt])

    def _from_conda_forge(self) -> Placed:
        lock_spec, previous, channel = self._lock_spec, self._previous, self._conda
        python = previous.whole_python() or channel.python(
            lock_spec.environment.python, lock_spec.conda, previous.python
        )
        micromamba = previous.installer("micromamba", "conda-forge")
        return [
            *in_layer("python", python),
            ("installers", micromamba or channel.tool("micromamba", lock_spec.installers.micromamba)),
        ]

    def _unpacked(self) -> Placed:
        previous = self._previous
        parts = lock_parts(self._lock_spec.cuda_parts, previous, self._indexes, self._debian)
        return [*by_kind(parts), ("installers", previous.installer("uv", "pypi") or self._uv())]

    def _uv(self) -> LockedFile:
        """Its page lists thousands of files, and the one of an exact version does not change."""
        version, indexes = self._lock_spec.installers.uv, self._indexes
        find = partial(indexes.tool, "uv", version)
        question = (redact(self._sources.root("pypi")), version, indexes.glibc)
        return find() if "*" in version else recall(self._cache, "uv", question, LockedFile, find)

    def _tools(self, layer: LayerName, requirements: Sequence[str]) -> list[LockedFile]:
        return self._solver.lock(self._previous.tools_problem(layer, requirements))
