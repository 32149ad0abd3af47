"""Splits the requirements from dependency files into frameworks, for the resolver, and user packages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from envbuild.errors import BadInput, Conflict
from envbuild.matrix import Matrix
from envbuild.model.location import Location, Note, listing
from envbuild.model.lock_spec import LocalPackage, UserPackages
from envbuild.model.request import Spec
from envbuild.project.readers import devices
from envbuild.project.readers import framework_rules as secondary
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import UNKNOWN_ON_PYPI, by_package, known, package_of, why_left_out
from envbuild.project.readers.pythons import applies

_PRERELEASE = re.compile(r"(?i)(?<=\d)([-_.]?(dev|alpha|beta|preview|pre|rc|a|b|c)[-_.]?\d*)+(?=,|$)")


class FrameworkLine(NamedTuple):
    """A line that requires a framework, or a companion package such as torchvision."""

    framework: str
    package: str
    """The name of the framework or of the companion package."""
    versions: str
    entry: Dependency


@dataclass(frozen=True)
class Dependencies:
    """The frameworks and packages that the dependency files require for one Python version."""

    frameworks: tuple[FrameworkLine, ...]
    device: devices.DeviceHint | None
    packages: tuple[Dependency, ...]
    """The requirements and constraints for packages other than frameworks."""
    extras: UserPackages
    left_out: tuple[Note, ...]
    changed: tuple[Note, ...]


def interpret(
    findings: DependencyFiles, matrix: Matrix, python: str, specs: Sequence[Spec] = (), *, for_cpu: bool = False
) -> Dependencies:
    """Work out what the files require for one Python version. A version in `specs` overrides the files' version."""
    return _Interpreter(findings, matrix, python, specs, for_cpu).run()


class _Interpreter:
    def __init__(
        self, findings: DependencyFiles, matrix: Matrix, python: str, specs: Sequence[Spec], for_cpu: bool
    ) -> None:
        self._findings, self._matrix, self._python, self._for_cpu = findings, matrix, python, for_cpu
        self._notes = DependencyFiles(left_out=[*findings.left_out], changed=[*findings.changed])
        self._package = partial(package_of, matrix=matrix)
        self._frameworks = {
            package: name for name, framework in matrix.primary.items() for package in (name, *framework.companions)
        }
        requested = [pair for spec in specs for pair in [(spec.framework, spec.versions), *spec.companions]]
        self._named = dict(requested)
        self._plan_secondary([entry for entry in findings.entries if self._applies(entry)])
        self._overridden = {name for name, versions in requested if versions}
        self._overridden |= {
            self._package(entry) for entry in findings.entries if entry.typed and entry.name and self._applies(entry)
        }

    def _applies(self, entry: Dependency) -> bool:
        return applies(entry, self._python, self._findings.platform)

    def _plan_secondary(self, entries: list[Dependency]) -> None:
        required = [entry for entry in entries if not entry.constraint]
        has_other = bool(self._named) or any(
            self._package(entry) in self._frameworks or self._implied(entry) or entry.name == "jaxlib"
            for entry in required
        )
        planned = secondary.to_plan(required, self._matrix, self._named, has_other=has_other)
        planned = {name for name in planned if not self._matrix.frameworks[name].toolkit}
        self._frameworks |= {name: name for name in planned}
        self._package = partial(package_of, matrix=self._matrix, planned=planned)

    def run(self) -> Dependencies:
        entries = self._without_overwritten(list(self._applicable_entries()))
        framework_entries = [entry for entry in entries if self._package(entry) in self._frameworks]
        others = [entry for entry in entries if self._package(entry) not in self._frameworks]
        lines = list(self._framework_lines(framework_entries, others))
        lines = self._for_device(lines, others)
        framework_pins = [(line.package, replace(line.entry, versions=line.versions)) for line in lines]
        packages = list(self._user_entries(others, secondary.pinned_by_wheel(framework_pins, self._named)))
        _check_consistent([(line.package, line.versions, line.entry.location) for line in lines])
        _check_consistent([(entry.name, entry.versions, entry.location) for entry in packages])
        effective = [line.entry for line in lines if line.entry.typed or line.framework not in self._overridden]
        device = devices.strongest(devices.hints(effective, others, self._findings.indexes))
        extras = self._user_packages(packages)
        left_out, changed = (_in_order(notes) for notes in (self._notes.left_out, self._notes.changed))
        dropped = {note.location for note in left_out}
        changed = tuple(note for note in changed if note.location not in dropped)
        return Dependencies(
            frameworks=tuple(lines),
            device=device,
            packages=tuple(packages),
            extras=extras,
            left_out=left_out,
            changed=changed,
        )

    def _applicable_entries(self) -> Iterator[Dependency]:
        for entry in self._findings.entries:
            if not self._applies(entry):
                if not entry.quiet:
                    self._notes.leave_out(
                        entry.location, f"the environment marker rules out Linux with Python {self._python}"
                    )
            elif entry.name != "python":
                yield entry

    def _without_overwritten(self, entries: list[Dependency]) -> list[Dependency]:
        """Drop conda packages that pip also pins. conda runs pip last, so pip's version is what the author used."""
        pinned = {
            self._package(entry): entry
            for entry in entries
            if not entry.conda and not entry.constraint and (entry.versions or entry.url)
        }
        kept = []
        for entry in entries:
            if entry.conda and (later := pinned.get(self._package(entry))) and later.versions != entry.versions:
                self._notes.leave_out(entry.location, f"pip installs {later.location.text} over this conda package")
            else:
                kept.append(entry)
        return kept

    def _framework_lines(
        self, framework_entries: list[Dependency], others: list[Dependency]
    ) -> Iterator[FrameworkLine]:
        required = {self._package(entry) for entry in framework_entries if not entry.constraint}
        for substitute in secondary.jax_from_jaxlib(others, required):
            framework_entries.append(substitute)
            required.add(substitute.name)
        if not (required or self._named):
            for entry in others:
                implied = self._implied(entry)
                if implied and not entry.constraint and implied not in required:
                    required.add(implied)
                    yield FrameworkLine(implied, implied, "", Dependency(entry.location, implied))
        required |= {self._frameworks[package] for package in required} | self._named.keys()
        for entry in framework_entries:
            package = self._package(entry)
            framework = self._frameworks[package]
            if package not in required:
                continue
            if (
                not entry.typed
                and package not in self._named
                and (reason := self._unused(package, framework_entries, others))
            ):
                self._notes.leave_out(entry.location, reason)
                continue
            if not entry.typed and (overriding := self._overridden & {framework, package}):
                if entry.versions:
                    self._notes.change(
                        entry.location, f"{min(overriding)} is given in the options, which override this line's version"
                    )
                yield FrameworkLine(framework, package, "", entry)
            else:
                yield FrameworkLine(framework, package, self._release(entry, package), entry)

    def _for_device(self, lines: list[FrameworkLine], others: list[Dependency]) -> list[FrameworkLine]:
        """Leave out GPU-only frameworks if the rest of the environment is for the CPU."""
        rest = [line for line in lines if line.entry.typed or not self._matrix.frameworks[line.framework].needs_gpu]
        hint = devices.strongest(devices.hints([line.entry for line in rest], others, self._findings.indexes))
        if not (rest or self._named) or not (self._for_cpu or (hint and not hint.gpu)):
            return lines
        for line in lines:
            if line not in rest:
                self._notes.leave_out(line.entry.location, "this package needs a GPU, and the image is for the CPU")
        return rest

    def _implied(self, entry: Dependency) -> str | None:
        """Return the framework that a package implies, by its name or by an extra as in transformers[torch]."""
        names = [self._package(replace(entry, name=extra.replace("tf", "tensorflow"))) for extra in entry.extras]
        return by_package("imply").get(entry.name) or next(filter(None, map(self._frameworks.get, names)), None)

    def _unused(self, package: str, framework_entries: list[Dependency], others: list[Dependency]) -> str | None:
        frameworks = [(self._package(entry), entry) for entry in framework_entries]
        return secondary.why_unused(package, frameworks, others, map(self._implied, others))

    def _release(self, entry: Dependency, package: str) -> str:
        """Convert a line's version range to a spec. `==2.9` becomes `==2.9.0`, since in a spec it means any 2.9."""
        versions = _PRERELEASE.sub("", entry.versions.replace("===", "=="))
        if entry.url and not versions:
            tag = re.search(r"[@/](?:v|r|rel-)?(\d+\.\d+\.\d+)(?:\.zip|\.tar\.gz)?$", entry.url)
            versions = f"=={tag[1]}" if tag else ""
        if entry.url or entry.origin or versions != entry.versions or "nightly" in entry.name:
            self._notes.change(entry.location, f"the release {package}{versions} is installed in place of this build")
        elif entry.variant.startswith("+") and not re.search(r"cpu|cu(da)?\d", entry.variant):
            self._notes.change(
                entry.location, f"envbuild has builds for CUDA and the CPU, and none for {entry.variant}"
            )
        elif entry.hashes:
            self._notes.change(
                entry.location,
                "this line's hashes are not checked, since envbuild may choose another build of the framework",
            )
        if "." not in versions:
            versions = re.sub(r"(==|!=|<=|>)(\d+)(?=,|$)", r"\1\2.0", versions)
        return re.sub(r"(==|!=|<=|>)(\d+\.\d+)(?=,|$)", r"\1\2.0", versions)

    def _user_entries(self, entries: list[Dependency], pinned_by_wheel: set[str]) -> Iterator[Dependency]:
        conda = known()["conda"]
        for entry in entries:
            if not entry.typed and (reason := why_left_out(entry)):
                if reason == UNKNOWN_ON_PYPI and entry.name not in self._overridden:
                    _reject_pure_python(entry)
                if entry.versions or entry.name != "pip":
                    self._notes.leave_out(entry.location, reason)
                continue
            origin = entry.origin
            if entry.conda and entry.name in conda["renamed"]:
                entry = replace(entry, name=conda["renamed"][entry.name])
            elif name := (conda["renumbered"] if entry.conda else known()["misnamed"]).get(entry.name):
                entry, origin = (
                    replace(entry, name=name, versions=""),
                    f"this package is installed as {name}, in any version",
                )
            elif entry.variant.startswith("+") and not entry.url:
                origin = f"this package is installed without {entry.variant}, because PyPI does not have that build"
            if entry.name in self._overridden and not entry.typed:
                if entry.versions or entry.url:
                    self._notes.change(
                        entry.location, f"{entry.name} is given in the options, which override this line's version"
                    )
                continue
            if entry.conda and entry.versions and entry.name in pinned_by_wheel:
                entry, origin = replace(entry, versions=""), "TensorFlow's wheel on PyPI decides this package's version"
            if origin:
                self._notes.change(entry.location, origin)
            _check_version_form(entry)
            yield entry

    def _user_packages(self, entries: list[Dependency]) -> UserPackages:
        """Collect the user packages. They are sorted, so that reordering lines does not make the lock stale."""
        hashes = set()
        for entry in entries:
            digests = [text.removeprefix("sha256:").lower() for text in entry.hashes]
            if all(re.fullmatch(r"[0-9a-f]{64}", digest) for digest in digests):
                hashes |= {(entry.name, digest) for digest in digests}
            else:
                raise BadInput.at(
                    entry.location, "a hash is not a sha256. Write each as --hash=sha256: and 64 hex digits."
                )
        wanted = [entry for entry in entries if not entry.constraint]
        indexes = tuple(self._custom_indexes())
        pins = {pin.name: pin.url or "" for pin in self._findings.index_pins if self._applies(pin)}
        return UserPackages(
            packages=tuple(sorted({entry.requirement for entry in wanted})),
            constraints=tuple(sorted({entry.requirement for entry in entries if entry.constraint})),
            hashes=tuple(sorted(hashes)),
            indexes=indexes,
            first_indexes=tuple(url for url in self._findings.first_indexes if url in indexes),
            package_indexes=tuple(sorted((name, url) for name, url in pins.items() if url in indexes)),
            local_packages=tuple(sorted(self._local_packages(), key=lambda package: package.name)),
        )

    def _local_packages(self) -> Iterator[LocalPackage]:
        for entry, package in self._findings.local_packages:
            if not self._applies(entry):
                self._notes.leave_out(
                    entry.location, f"the environment marker rules out Linux with Python {self._python}"
                )
            elif package.name in self._frameworks:
                self._notes.leave_out(entry.location, f"envbuild installs {package.name} only as a release")
            else:
                yield package

    def _custom_indexes(self) -> Iterator[str]:
        """Yield the index URLs in the files, except PyPI and the frameworks' official indexes."""
        for url, location in self._findings.indexes.items():
            if devices.is_frameworks_index(url):
                if re.search(r"/(rocm|xpu)", url):
                    self._notes.leave_out(location, "envbuild has builds for CUDA and the CPU only")
            elif not _is_pypi(url):
                self._notes.change(location, self._role_of(url))
                yield url

    def _role_of(self, index: str) -> str:
        if index in self._findings.first_indexes:
            return (
                "this index is searched first; your usual index supplies the frameworks and any package that is "
                "missing here"
            )
        if any(pin.url == index for pin in self._findings.index_pins):
            return "this index supplies the packages that are tied to it, and any that your usual index lacks"
        return "this index is searched only for packages that your usual index lacks"


def _reject_pure_python(entry: Dependency) -> None:
    """Raise BadInput for a pure-Python conda package with no known PyPI name.

    A compiled package is only left out, because it may be a native library that a wheel already includes.
    """
    if re.match(r"py(h[0-9a-f]{7}|_\d)", entry.variant):
        raise BadInput.at(
            entry.location,
            f"conda's {entry.name} is a Python package, and envbuild does not know whether PyPI's package of that name "
            f"is the same project. If it is, add `--with {entry.name}`. To skip it, add `--without {entry.name}`.",
        )


def _check_version_form(entry: Dependency) -> None:
    """Reject `===` with a version that is not valid PEP 440, as Ubuntu's builds have. No index can supply it."""
    for version in re.findall(r"===([^,]+)", entry.versions):
        try:
            Version(version)
        except InvalidVersion:
            release = re.match(r"\d+(\.\d+)*", version)
            example = f"{entry.name}=={release[0]}" if release else entry.name
            raise BadInput.at(
                entry.location,
                f"no Python index can have {entry.name} {version}, which is not a standard version. It may be a Linux "
                f"distribution's own build. Write a release, as in {example}, or skip it with --without {entry.name}.",
            ) from None


def _is_pypi(url: str) -> bool:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to load, and few files name an index

    return url.partition("://")[2] == PYPI_SIMPLE_ENDPOINT.rstrip("/").partition("://")[2]


def _in_order(notes: list[Note]) -> tuple[Note, ...]:
    return tuple(sorted(dict.fromkeys(notes), key=lambda note: (note.location.file, note.location.line or 0)))


def _check_consistent(lines: list[tuple[str, str, Location]]) -> None:
    """Raise Conflict if no version of a package satisfies all the lines that name it."""
    pins: dict[str, dict[str, Location]] = {}
    for name, versions, location in lines:
        if versions:
            pins.setdefault(name, {}).setdefault(versions, location)
    for name, locations in pins.items():
        if (len(locations) > 1 or "," in next(iter(locations))) and SpecifierSet(
            ",".join(locations)
        ).is_unsatisfiable():
            raise Conflict(
                f"No version of {name} satisfies these lines:{listing(locations.values())}\n"
                f"Change or remove one of them, or override them with --with {name}==VERSION.",
                contested=name,
            )
