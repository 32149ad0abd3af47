"""Concluding which frameworks a repository runs on, in which releases, and the day of its other packages."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet

from envbuild.detection.evidence import Evidence
from envbuild.detection.release_choice import ReleaseChoice
from envbuild.detection.result import Detection
from envbuild.frameworks import importable, profile
from envbuild.matrix import Matrix
from envbuild.matrix.versions import numbers
from envbuild.model.location import Location
from envbuild.model.plan import Plan
from envbuild.model.request import Spec
from envbuild.project.readers.interpret import FrameworkLine
from envbuild.project.readers.known import package_of
from envbuild.resolver.candidates import CUTOFF_DELAY, release_date

_YEAR = timedelta(days=365)


def frameworks_used(evidence: Evidence, listed: Sequence[str], named: Sequence[str] = ()) -> dict[str, Location | None]:
    """Return the frameworks that the job needs, the most used first, each with an import of it.

    `listed` are those of its files, and `named` the user's own.
    """
    by_module = {name: one.name for module, one in importable().items() for name in (module, *one.companions)}
    imports = [one for one in evidence.code.outside if one.top in by_module]
    imports = [one for one in imports if not one.is_aside and one.need != "optional"] or imports
    files: dict[str, set[str]] = {name: set() for name in (*named, *listed)}
    first: dict[str, Location] = {}
    for one in imports:
        files.setdefault(by_module[one.top], set()).add(one.location.file)
        first.setdefault(by_module[one.top], one.location)
    # CuPy and ONNX Runtime serve beside the framework that trains, however many files import them.
    trainers = [name for name in files if name in named or (profile(name).trains and not profile(name).needs_gpu)]
    ranked = sorted(trainers or files, key=lambda name: -len(files[name]))
    essential = {by_module[one.top] for one in imports if one.is_essential}
    essential = {name for name in essential if not profile(name).is_secondary}  # beside the main one, only a package
    return {name: first.get(name) for name in ranked if name in (*named, *listed, *essential, ranked[0])}


def conclude_releases(
    detection: Detection,
    evidence: Evidence,
    matrix: Matrix,
    lines: Sequence[FrameworkLine],
    *,
    named: Sequence[Spec],
    pythons: Sequence[str],
) -> None:
    """Add the specs that the files and the user's own, which are `named`, leave open."""
    listed = [line.framework for line in lines if not line.entry.constraint]
    used = frameworks_used(evidence, listed, [spec.framework for spec in named])
    if named:
        used = {
            name: location for name, location in used.items() if name in (*listed, *(spec.framework for spec in named))
        }
    if not used:
        used = dict.fromkeys(list(_documented(evidence, matrix))[:1])
    for at, (name, imported) in enumerate(used.items()):
        if not any(spec.framework == name and spec.versions for spec in named):
            choice = ReleaseChoice(
                detection, evidence, matrix, _spec_of(name, [one for one in lines if one.framework == name])
            )
            if name not in listed:
                choice.why.append(f"{imported} imports it" if imported else "its instructions install it")
            choice.conclude(pythons, is_first=at == 0)
    _conclude_companions(
        detection, evidence, matrix, [*used], {line.package for line in lines if not line.entry.constraint}
    )


def conclude_date(detection: Detection, evidence: Evidence, plan: Plan, matrix: Matrix) -> None:
    """Date the other packages by the code, unless the frameworks' own time is the better guess."""
    if not (written := evidence.written) or any(char.isdigit() for spec in detection.given.specs for char in spec):
        return
    released = max(release_date(matrix, one.name, one.version) for one in plan.environment.frameworks)
    # Code that relies on what a framework has dropped was at most touched after that.
    is_behind = any(api.package in matrix.frameworks and api.versions.startswith("<") for api in evidence.apis)
    longest = 2 * _YEAR if written.is_sure and not is_behind else _YEAR
    if released <= written.day <= released + CUTOFF_DELAY + longest:
        # The date of code that is being worked on moves by the month, or each day's commits would need a new lock.
        is_active = date.today() - written.day < CUTOFF_DELAY
        day = max(released, written.day.replace(day=1)) if is_active else written.day
        detection.conclude("as_of", day.isoformat(), written.evidence)
        if not written.is_sure and detection.concluded("as_of"):
            detection.doubts.append(written.doubt)


def incompatibilities(evidence: Evidence, plan: Plan) -> Iterator[str]:
    """Say where the code relies on what the plan's frameworks do not have, or a document asks for later ones."""
    for framework in plan.environment.frameworks:
        floors = (one for one in evidence.documents.mentions if one.name == framework.name and one.is_floor)
        if (floor := next(floors, None)) and numbers(framework.version) < numbers(floor.version):
            yield f'{floor.location} says "{floor.location.text}", and the plan has {framework.name} {framework.version}.'
        for api, locations in evidence.apis.items():
            if api.package == framework.name and framework.version not in SpecifierSet(api.versions):
                yield (
                    f"{locations[0]} uses {locations[0].text}, which needs {api.package}{api.versions}. The plan has "
                    f"{framework.version}, so that code must be changed."
                )


def _spec_of(name: str, lines: Sequence[FrameworkLine]) -> Spec:
    versions = ",".join(line.versions for line in lines if line.package == name and line.versions)
    companions = {line.package: line.versions for line in lines if line.package != name and line.versions}
    return Spec(name, versions, tuple(companions.items()))


def _documented(evidence: Evidence, matrix: Matrix) -> Iterator[str]:
    for instructions in evidence.documents.instructions:
        names = (package_of(entry, matrix) for entry in instructions.findings.entries)
        yield from (name for name in names if name in matrix.primary)


def _conclude_companions(
    detection: Detection, evidence: Evidence, matrix: Matrix, used: list[str], listed: set[str]
) -> None:
    companions = {name for framework in used for name in matrix.frameworks[framework].companions}
    for one in evidence.code.outside:
        is_needed = not one.is_aside and one.need != "optional"
        if is_needed and one.top in companions - listed and not any(one.top in spec for spec in detection.given.specs):
            detection.conclude("specs", one.top, f"{one.location} imports it")
