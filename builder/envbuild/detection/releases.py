"""Detecting which frameworks a repository uses, their releases, and the cutoff date for its other packages."""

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
    """Return the frameworks that the project needs, the most used first, each with the location of one import.

    `listed` holds the frameworks in the dependency files, and `named` holds those that the user asked for.
    """
    by_module = {name: known.name for module, known in importable().items() for name in (module, *known.companions)}
    imports = [found for found in evidence.code.external_imports if found.top_level in by_module]
    imports = [found for found in imports if found.is_needed] or imports
    files: dict[str, set[str]] = {name: set() for name in (*named, *listed)}
    first: dict[str, Location] = {}
    for found in imports:
        files.setdefault(by_module[found.top_level], set()).add(found.location.file)
        first.setdefault(by_module[found.top_level], found.location)
    # CuPy and ONNX Runtime never outrank the framework that trains, however many files import them.
    trainers = [name for name in files if name in named or (profile(name).trains and not profile(name).needs_gpu)]
    ranked = sorted(trainers or files, key=lambda name: -len(files[name]))
    # A secondary framework is planned only if it is the main one. Otherwise it is installed as an ordinary package.
    essential = {by_module[found.top_level] for found in imports if found.is_essential}
    essential = {name for name in essential if not profile(name).is_secondary}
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
    """Add a spec for each framework whose release neither the files nor the user's specs (`named`) decide."""
    listed = [line.framework for line in lines if not line.entry.constraint]
    used = frameworks_used(evidence, listed, [spec.framework for spec in named])
    if named:
        used = {
            name: location for name, location in used.items() if name in (*listed, *(spec.framework for spec in named))
        }
    if not used:
        used = dict.fromkeys(list(_documented(evidence, matrix))[:1])
    for index, (name, imported) in enumerate(used.items()):
        if not any(spec.framework == name and spec.versions for spec in named):
            choice = ReleaseChoice(
                detection, evidence, matrix, _spec_of(name, [line for line in lines if line.framework == name])
            )
            if name not in listed:
                choice.why.append(f"{imported} imports it" if imported else "the repository's instructions install it")
            choice.conclude(pythons, is_first=index == 0)
    _conclude_companions(
        detection, evidence, matrix, [*used], {line.package for line in lines if not line.entry.constraint}
    )


def conclude_date(detection: Detection, evidence: Evidence, plan: Plan, matrix: Matrix) -> None:
    """Set the cutoff date for packages to the code's date, unless the frameworks' own date is a better guess."""
    if not (written := evidence.written) or any(char.isdigit() for spec in detection.given.specs for char in spec):
        return
    released = max(release_date(matrix, framework.name, framework.version) for framework in plan.environment.frameworks)
    # Code that uses an API which the framework has since removed can only have had small edits after that.
    is_behind = any(api.package in matrix.frameworks and api.versions.startswith("<") for api in evidence.apis)
    longest = 2 * _YEAR if written.is_certain and not is_behind else _YEAR
    if released <= written.day <= released + CUTOFF_DELAY + longest:
        # For active projects, round down to the month. Otherwise each day's commits would need a new lock.
        is_active = date.today() - written.day < CUTOFF_DELAY
        day = max(released, written.day.replace(day=1)) if is_active else written.day
        detection.conclude("as_of", day.isoformat(), written.evidence)
        if not written.is_certain and detection.concluded("as_of"):
            detection.warnings.append(written.warning)


def incompatibilities(evidence: Evidence, plan: Plan) -> Iterator[str]:
    """Yield a warning for each API in the code, or minimum version in a document, that the planned releases miss."""
    for framework in plan.environment.frameworks:
        minimums = (
            mention for mention in evidence.documents.mentions if mention.name == framework.name and mention.is_minimum
        )
        if (minimum := next(minimums, None)) and numbers(framework.version) < numbers(minimum.version):
            location = minimum.location
            yield f'{location} says "{location.text}", but the plan has {framework.name} {framework.version}.'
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
    """Yield the primary frameworks that the repository's install instructions name."""
    for instructions in evidence.documents.instructions:
        names = (package_of(entry, matrix) for entry in instructions.findings.entries)
        yield from (name for name in names if name in matrix.primary)


def _conclude_companions(
    detection: Detection, evidence: Evidence, matrix: Matrix, used: list[str], listed: set[str]
) -> None:
    """Add a spec for each companion package, such as torchvision, that the code imports and no file lists."""
    companions = {name for framework in used for name in matrix.frameworks[framework].companions}
    for found in evidence.code.external_imports:
        if (
            found.is_needed
            and found.top_level in companions - listed
            and not any(found.top_level in spec for spec in detection.given.specs)
        ):
            detection.conclude("specs", found.top_level, f"{found.location} imports it")
