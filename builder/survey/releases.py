"""Concluding which frameworks a repository runs on, in which releases, and the day of its other packages."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet

from builder.frameworks import importable, profile
from builder.inputs.interpret import FrameworkLine
from builder.inputs.known import package_of
from builder.matrix import Matrix
from builder.matrix.versions import numbers
from builder.model.plan import Plan
from builder.model.query import Spec
from builder.place import Place
from builder.resolve.candidates import ERA
from builder.survey.draft import Draft
from builder.survey.evidence import Evidence
from builder.survey.release_choice import ReleaseChoice

_YEAR = timedelta(days=365)


def frameworks_used(evidence: Evidence, listed: Sequence[str], named: Sequence[str] = ()) -> dict[str, Place | None]:
    """Return the frameworks that the job needs, the most used first, each with an import of it.

    `listed` are those of its files, and `named` the user's own.
    """
    by_module = {name: one.name for module, one in importable().items() for name in (module, *one.companions)}
    imports = [one for one in evidence.code.outside if one.top in by_module]
    imports = [one for one in imports if not one.is_aside and one.need != "optional"] or imports
    files: dict[str, set[str]] = {name: set() for name in (*named, *listed)}
    first: dict[str, Place] = {}
    for one in imports:
        files.setdefault(by_module[one.top], set()).add(one.place.file)
        first.setdefault(by_module[one.top], one.place)
    # CuPy and ONNX Runtime serve beside the framework that trains, however many files import them.
    trainers = [name for name in files if name in named or (profile(name).trains and not profile(name).needs_gpu)]
    ranked = sorted(trainers or files, key=lambda name: -len(files[name]))
    essential = {by_module[one.top] for one in imports if one.is_essential}
    essential = {name for name in essential if not profile(name).is_secondary}  # beside the main one, only a package
    return {name: first.get(name) for name in ranked if name in (*named, *listed, *essential, ranked[0])}


def conclude_releases(
    draft: Draft,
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
        used = {name: place for name, place in used.items() if name in (*listed, *(spec.framework for spec in named))}
    if not used:
        used = dict.fromkeys(list(_documented(evidence, matrix))[:1])
    for at, (name, imported) in enumerate(used.items()):
        if not any(spec.framework == name and spec.versions for spec in named):
            choice = ReleaseChoice(
                draft, evidence, matrix, _spec_of(name, [one for one in lines if one.framework == name])
            )
            if name not in listed:
                choice.why.append(f"{imported} imports it" if imported else "its instructions install it")
            choice.conclude(pythons, is_first=at == 0)
    _conclude_companions(
        draft, evidence, matrix, [*used], {line.package for line in lines if not line.entry.constraint}
    )


def conclude_date(draft: Draft, evidence: Evidence, plan: Plan, matrix: Matrix) -> None:
    """Date the other packages by the code, unless the frameworks' own time is the better guess."""
    if not (written := evidence.written) or any(char.isdigit() for spec in draft.given.specs for char in spec):
        return
    released = max(release_day(matrix, one.name, one.version) for one in plan.environment.frameworks)
    # Code that relies on what a framework has dropped was at most touched after that.
    is_behind = any(api.package in matrix.frameworks and api.versions.startswith("<") for api in evidence.apis)
    longest = 2 * _YEAR if written.is_sure and not is_behind else _YEAR
    if released <= written.day <= released + ERA + longest:
        # The date of code that is being worked on moves by the month, or each day's commits would need a new lock.
        is_active = date.today() - written.day < ERA
        day = max(released, written.day.replace(day=1)) if is_active else written.day
        draft.conclude("as_of", day.isoformat(), written.evidence)
        if not written.is_sure and draft.concluded("as_of"):
            draft.doubts.append(written.doubt)


def misfits(evidence: Evidence, plan: Plan) -> Iterator[str]:
    """Say where the code relies on what the plan's frameworks do not have, or a document asks for later ones."""
    for framework in plan.environment.frameworks:
        floors = (one for one in evidence.documents.mentions if one.name == framework.name and one.is_floor)
        if (floor := next(floors, None)) and numbers(framework.version) < numbers(floor.version):
            yield f'{floor.place} says "{floor.place.text}", and the plan has {framework.name} {framework.version}.'
        for api, places in evidence.apis.items():
            if api.package == framework.name and framework.version not in SpecifierSet(api.versions):
                yield (
                    f"{places[0]} uses {places[0].text}, which needs {api.package}{api.versions}. The plan has "
                    f"{framework.version}, so that code must be changed."
                )


def release_day(matrix: Matrix, name: str, version: str) -> date:
    return next(release.date for release in matrix.frameworks[name].releases if release.version == version)


def _spec_of(name: str, lines: Sequence[FrameworkLine]) -> Spec:
    versions = ",".join(line.versions for line in lines if line.package == name and line.versions)
    companions = {line.package: line.versions for line in lines if line.package != name and line.versions}
    return Spec(name, versions, tuple(companions.items()))


def _documented(evidence: Evidence, matrix: Matrix) -> Iterator[str]:
    for instructions in evidence.documents.instructions:
        names = (package_of(entry, matrix) for entry in instructions.findings.entries)
        yield from (name for name in names if name in matrix.primary)


def _conclude_companions(draft: Draft, evidence: Evidence, matrix: Matrix, used: list[str], listed: set[str]) -> None:
    companions = {name for framework in used for name in matrix.frameworks[framework].companions}
    for one in evidence.code.outside:
        is_needed = not one.is_aside and one.need != "optional"
        if is_needed and one.top in companions - listed and not any(one.top in spec for spec in draft.given.specs):
            draft.conclude("specs", one.top, f"{one.place} imports it")
