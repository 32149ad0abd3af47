"""Locks a whole lock spec: chooses the files from every package source, and assigns each file to a layer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.cache.records import recall
from envbuild.locking.conda.packages import CondaForge
from envbuild.locking.debian.packages import DebianPackages, lock_nvidia
from envbuild.locking.layers import Placements, group_by_layer, in_framework_layers, in_layer
from envbuild.locking.names import main_distribution
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.families import FamilyReduction, reduce_families
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.metadata import parse_release
from envbuild.locking.pypi.packages import NeedsOtherPython, PythonPackages
from envbuild.locking.pypi.prebuilt import find_prebuilt_wheel
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.source_builds import BuildPlanner, SourceToBuild
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.system import DEFAULT_BASE, BaseSystem
from envbuild.matrix import Matrix, load
from envbuild.matrix.code import narrowed
from envbuild.model.lock import UNNAMED, LayerName, Lock, LockedFile, Repair, SourceBuild
from envbuild.model.lock_spec import SHELL_TOOLS, CudaPart, LocalPackage, LockSpec, SourceRelease
from envbuild.model.lockfile import spec_digest
from envbuild.model.names import name_in
from envbuild.util.redact import redact
from envbuild.util.reporter import SILENT, Reporter

BuildMetadata = Callable[[Lock], str]
"""Builds the source package in a lock's `packages` layer in a container, and returns its METADATA file."""

_COMPILER = ("g++", "make")


def lock(
    lock_spec: LockSpec,
    sources: Sources,
    cache: Cache,
    reporter: Reporter = SILENT,
    *,
    system: BaseSystem = DEFAULT_BASE,
    build_metadata: BuildMetadata | None = None,
    previous: Lock | None = None,
    matrix: Matrix | None = None,
    repairs: Sequence[Repair] = (),
    other_pythons: Iterable[LockSpec] = (),
    reuse_recent: bool = False,
) -> Lock:
    """Choose every file of the image that a lock spec describes.

    Each file in `previous` is kept, unless the user's requirements or cutoff date exclude it, or nothing needs it any
    more. The repairs in `previous` are kept too, and `repairs` are added. To keep the user's base image, `system` must
    describe the image at `previous.base.digest`.

    `other_pythons` holds the same request for other Python versions. If the user's packages need one of those,
    that lock spec is locked instead.

    `build_metadata` is called for a source package that does not declare its name and dependencies.
    `reuse_recent` lets the files for Python and the frameworks come from a result that was cached earlier today.
    """
    if system.image and lock_spec.base:
        system = replace(system, image=replace(system.image, name=lock_spec.base))
    platform = system.adjust(lock_spec.environment.platform)
    kept = PreviousLock(previous, lock_spec, system)
    debian = DebianPackages(platform, sources, system, kept=kept.debs, snapshots=kept.snapshots, cache=cache)
    conda = CondaForge(platform, sources, cache, reuse_recent=reuse_recent)
    indexes = PythonIndexes(lock_spec.environment.python, platform, sources, cache)
    if lock_spec.debian and system.debs is None:
        reporter.warn(f"Your base image must provide these Debian packages: {', '.join(lock_spec.debian)}.")

    def locker_for(spec: LockSpec) -> _Locker:
        solver = PackageSolver(indexes.for_python(spec.environment.python), reporter)
        applicable = kept.for_lock_spec(spec)
        return _Locker(
            spec, solver, debian, conda, matrix=matrix or load(), previous=applicable, build_metadata=build_metadata
        )

    try:
        return locker_for(lock_spec).lock(repairs, other_pythons)
    except NeedsOtherPython as switch:
        environment = switch.lock_spec.environment
        reporter.note(f"{switch}, so the image gets Python {environment.python}: {environment.name}.")
        return locker_for(switch.lock_spec).lock(repairs, ())


def record_request(lock: Lock, lock_spec: LockSpec) -> Lock:
    """Return a copy of the lock that records the user's cutoff date, and which packages are required or optional.

    A package is required if the user named it directly, and optional if it only appears in a dependency file.
    """
    user_packages = lock_spec.user_packages
    required = lock.packages_for(lock_spec.required)
    local_names = [package.name for package in user_packages.local_packages]
    optional = lock.packages_for([*user_packages.packages, *local_names]) - required
    return replace(
        lock, required=tuple(sorted(required)), optional=tuple(sorted(optional)), as_of=lock_spec.asked_as_of
    )


class _Locker:
    """Locks one lock spec on one version of Python."""

    def __init__(
        self,
        lock_spec: LockSpec,
        solver: PackageSolver,
        debian: DebianPackages,
        conda: CondaForge,
        *,
        matrix: Matrix,
        previous: PreviousLock,
        build_metadata: BuildMetadata | None,
    ) -> None:
        self._spec, self._solver, self._debian, self._conda = lock_spec, solver, debian, conda
        self._indexes, self._reporter, self._platform = solver.indexes, solver.reporter, solver.indexes.platform
        self._system, self._previous, self._build_metadata = debian.system, previous, build_metadata
        self._python_packages = PythonPackages(
            lock_spec,
            solver,
            matrix=matrix,
            previous=previous,
            build_release=self._build_release,
            reuse_recent=conda.reuse_recent,
        )
        self._fixed: Placements = []
        """The files that do not depend on the user's Python packages: Python itself, CUDA parts and installers."""

    def lock(self, repairs: Sequence[Repair], other_pythons: Iterable[LockSpec]) -> Lock:
        """Lock Python, CUDA, the frameworks and Debian in parallel, and then fit the user's packages around them."""
        # The last two jobs keep their results in `_python_packages` and `_debian`, where the later steps find them.
        jobs = [self._lock_conda, self._lock_cuda_and_uv, self._lock_frameworks, self._lock_debian]
        conda, cuda_and_uv, _, _ = run_all(jobs, self._indexes.cache)
        self._fixed = conda + cuda_and_uv
        packages, applied = self._python_packages.choose(others=other_pythons, repairs=repairs)
        reduction = self._reduce_families(packages)
        packages = self._prefer_prebuilt_wheels(reduction.files)
        apt = self._debian_dependencies(packages, applied)
        lock = self._assemble(packages, apt, self._spec.user_packages.local_packages)
        lock = replace(lock, repairs=tuple(applied), replacements=tuple(reduction.replacements))
        return record_request(lock, self._spec)

    def _lock_conda(self) -> Placements:
        spec, previous, conda = self._spec, self._previous, self._conda
        python = previous.reusable_python() or conda.python(spec.environment.python, spec.conda, previous.python)
        micromamba = previous.installer("micromamba", "conda-forge")
        micromamba = micromamba or conda.tool("micromamba", spec.installers.micromamba)
        return [*in_layer("python", python), ("installers", micromamba)]

    def _lock_cuda_and_uv(self) -> Placements:
        cuda = in_framework_layers(self._lock_cuda_parts(self._spec.cuda_parts), self._platform)
        return [*cuda, ("installers", self._previous.installer("uv", "pypi") or self._lock_uv())]

    def _lock_frameworks(self) -> Placements:
        return in_framework_layers(self._python_packages.frameworks.files, self._platform)

    def _lock_debian(self, apt: Sequence[str] = ()) -> Placements:
        return self._debian.lock(base=self._spec.debian, apt=[*self._spec.user_packages.apt, *apt])

    def _lock_uv(self) -> LockedFile:
        """Choose uv's wheel. The result for an exact version is cached, because uv's page lists thousands of files."""
        version, indexes = self._spec.installers.uv, self._indexes
        find = partial(indexes.standalone_wheel, "uv", version)
        key = (redact(indexes.sources.root("pypi")), version, self._platform)
        return find() if "*" in version else recall(indexes.cache, "uv", key, LockedFile, find)

    def _lock_cuda_parts(self, parts: Sequence[CudaPart]) -> list[LockedFile]:
        """Return a file for each package that is unpacked into /usr/local/cuda, preferring the previous lock's."""
        sources, cache, keep_or_choose = self._indexes.sources, self._indexes.cache, self._previous.cuda_parts

        def parts_from(*names: str) -> list[CudaPart]:
            return [part for part in parts if part.source in names]

        return [
            *keep_or_choose(parts_from("conda-forge"), CondaForge(self._platform, sources, cache).cuda),
            *keep_or_choose(parts_from("nvidia-cuda", "nvidia-ml"), partial(lock_nvidia, sources=sources)),
            *keep_or_choose(parts_from("pypi"), self._indexes.cuda),
            *self._debian.cuda(parts_from("debian")),
        ]

    def _lock_build_tools(self, layer: LayerName, requirements: Sequence[str]) -> list[LockedFile]:
        requirements, kept = self._previous.build_tools(layer, requirements)
        return self._solver.lock(Problem(requirements, kept=kept))

    def _build_release(self, file: LockedFile) -> SourceRelease:
        """Find a source package's name, version and dependencies by building the package in a container."""
        assert self._build_metadata, "this source package must be built to find its metadata"
        minimal_lock = self._assemble([*self._python_packages.frameworks.files, replace(file, name=UNNAMED)])
        release = parse_release({"METADATA": self._build_metadata(minimal_lock)})
        assert release
        return release

    def _reduce_families(self, packages: Sequence[LockedFile]) -> FamilyReduction:
        reduction = reduce_families(
            packages,
            self._python_packages.facts.matrix.packages.families,
            framework_packages=self._python_packages.frameworks.versions,
            requested={*filter(None, map(name_in, self._spec.user_packages.packages))},
        )
        for note in reduction.notes:
            self._reporter.note(note)
        for warning in reduction.warnings:
            self._reporter.warn(warning)
        return reduction

    def _prefer_prebuilt_wheels(self, packages: Sequence[LockedFile]) -> list[LockedFile]:
        """Replace each source archive with its publisher's prebuilt wheel, if there is one for this environment.

        An archive stays if the user has set build variables, or has given hashes for that package.
        """
        hashed = {name for name, _ in self._spec.user_packages.hashes}

        def best(file: LockedFile) -> LockedFile:
            if file.is_wheel or file.url or file.name in hashed or file == self._previous.packages.get(file.name):
                return file
            facts, kept = self._python_packages.facts, self._previous.url_packages
            return find_prebuilt_wheel(file, facts, self._indexes, kept=kept, reporter=self._reporter) or file

        return list(packages if self._spec.user_packages.build_variables else map(best, packages))

    def _debian_dependencies(self, packages: Sequence[LockedFile], repairs: Sequence[Repair]) -> list[str]:
        """Return the Debian packages that the Python packages need at run time, other than those the user listed."""
        dependencies = self._python_packages.facts.debian_dependencies(packages)
        for repair in repairs:
            if repair.kind == "debian":
                dependencies.setdefault(repair.package, []).append(repair.value)
        apt = []
        for package, names in dependencies.items():
            missing = [name for name in names if name not in self._spec.user_packages.apt]
            if missing and self._system.debs is None:
                self._reporter.warn(
                    f"For {package}, your base image must provide these Debian packages: {', '.join(missing)}."
                )
            else:
                apt += missing
        return apt

    def _assemble(
        self, packages: Sequence[LockedFile], apt: Sequence[str] = (), local_packages: Sequence[LocalPackage] = ()
    ) -> Lock:
        """Return the lock for these Python packages, extra Debian packages and local packages, with build tools."""
        spec = self._spec
        framework_names = set(map(main_distribution, self._python_packages.frameworks.versions))
        local_names = {package.name for package in local_packages}
        framework_files = [f for f in packages if main_distribution(f.name) in framework_names and not f.url]
        user_files = [file for file in packages if file not in framework_files and file.name not in local_names]
        placements = self._fixed + in_framework_layers(framework_files, self._platform)
        placements += in_layer("packages", user_files) + self._lock_debian(apt)
        if not all(file.is_wheel for file in framework_files):
            installers = self._lock_build_tools("installers", spec.installers.build_requirements)
            placements += in_layer("installers", installers)

        archives = [file for file in user_files if not file.is_wheel]
        to_build = [SourceToBuild(file.name, self._indexes.metadata(file).needs, url=file.url) for file in archives]
        to_build += [SourceToBuild(local.name, local.needs, directory=local.directory) for local in local_packages]
        planner = BuildPlanner(spec, self._python_packages.facts, framework_files, user_files, self._lock_build_tools)
        builds, tools = planner.plan(to_build)
        placements += tools + in_layer("toolchain", self._lock_compilers(to_build, builds, placements))
        if self._system.debs is None:  # Debian's compiler cannot be installed on this base image
            builds = [replace(build, compiler={}) for build in builds]
        return Lock(
            environment=narrowed(spec.environment, builds),
            spec_digest=spec_digest(spec),
            snapshots=self._debian.snapshots,
            layers=group_by_layer(placements),
            base=self._system.image,
            builds=tuple(builds),
            architectures=spec.architectures if any(build.architectures for build in builds) else (),
        )

    def _lock_compilers(
        self, to_build: Sequence[SourceToBuild], builds: Sequence[SourceBuild], placements: Placements
    ) -> list[LockedFile]:
        """Return the CUDA parts and Debian packages that source builds need, independently of the `apt` layer."""
        spec = self._spec
        toolchain = spec.toolchain if any(build.architectures for build in builds) else None
        cuda: list[LockedFile] = []
        if toolchain and not spec.has_devel:
            # rattler starts an event loop, so it needs a worker thread in case the caller's thread already has a loop.
            (cuda,) = run_all([partial(self._lock_cuda_parts, toolchain.parts)], self._indexes.cache)
        if not builds or self._system.debs is None:
            return cuda

        # Libraries without headers, and shell tools, are of no use to a build and would only prevent its reuse.
        wanted = [name for name in spec.user_packages.apt if name.endswith("-dev") or not name.startswith("lib")]
        if set(SHELL_TOOLS) <= set(wanted):
            wanted = [name for name in wanted if name not in SHELL_TOOLS]
        if any(source.needs.language != "python" for source in to_build):
            wanted += [*_COMPILER, *(toolchain.debian if toolchain else ())]
        if any(source.needs.runs_git for source in to_build):
            wanted.append("git")
        in_base = {file for layer, file in placements if layer == "base"}
        debs = self._debian.lock(base=spec.debian, builders=wanted) if wanted else []
        return [*cuda, *(file for _, file in debs if file not in in_base)]
