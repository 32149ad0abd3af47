"""Adds the releases that are on PyPI but not yet in a matrix."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from envbuild.ci.matrix import check
from envbuild.ci.matrix.wheels import Index, WheelContents
from envbuild.locking.sources import http
from envbuild.matrix import Matrix
from envbuild.matrix.editing import insert_row
from envbuild.matrix.loading import InvalidMatrix, loads
from envbuild.matrix.schema import FrameworkBuild, Release
from envbuild.matrix.versions import Span, minor, numbers
from envbuild.util.reporter import SILENT, Reporter


@dataclass(frozen=True)
class Refreshed:
    """The new text of a matrix, and the releases that were added to it."""

    text: str
    added: tuple[str, ...]
    left_out: tuple[str, ...]
    """New releases that cannot be added from metadata alone, each with the reason."""


class _NeedsReview(Exception):
    """A release cannot be added from its metadata alone."""


def refresh(text: str, origin: str, index: Index, reporter: Reporter = SILENT) -> Refreshed:
    """Insert a row for each new release into the text of a matrix. The rest of the text stays as it was written."""
    added, left_out = [], []
    matrix = loads(text, origin)
    for name, framework in matrix.frameworks.items():
        with reporter.step(f"Looking for new releases of {framework.title}"):
            check.require_whole_listing(name, framework, index)
            known = [numbers(release.version) for release in framework.releases]
            if framework.toolkit:
                left_out += _new_toolkits(name, matrix, index)
                continue
            for version in check.uploads_of(name, framework, index):
                if numbers(version) > known[0] and numbers(version) not in known:
                    try:
                        text = _with_release(text, origin, index=index, name=name, version=version)
                        added.append(f"{name} {version}")
                    except _NeedsReview as reason:
                        left_out.append(f"{name} {version}: {reason}")
    return Refreshed(text, tuple(added), tuple(left_out))


def _new_toolkits(name: str, matrix: Matrix, index: Index) -> list[str]:
    """Return a message for each CUDA version on PyPI that is newer than the matrix.

    These versions cannot be added automatically, since wheels do not say which driver and GPUs they need.
    """
    newest = max(matrix.cuda.libraries, key=lambda row: numbers(row.cuda))
    runtimes = (index.uploads(wheel) for wheel in newest.packages if "runtime" in wheel)
    later = dict.fromkeys(
        minor(release) for uploads in runtimes for release in uploads if numbers(release)[:2] > numbers(newest.cuda)
    )
    return [f"{name} {version}: it needs rows under cuda.toolkits and cuda.libraries" for version in later]


def _with_release(text: str, origin: str, *, index: Index, name: str, version: str) -> str:
    """Return the matrix's text with a release added.

    If no build covers it, the previous release's builds are adapted.
    """
    matrix = loads(text, origin)
    framework = matrix.frameworks[name]
    before = [release for release in framework.releases if numbers(release.version) < numbers(version)][-1]
    builds = [build for build in framework.builds_of(version) if not build.index]
    # The last release may have lacked a package that the ones before it had.
    templates = (
        [] if builds else [build for build in framework.builds if before.version in build.versions and not build.index]
    )
    release = _release(matrix, index, name=name, version=version, builds=builds or templates)
    text = insert_row(text, name, "releases", release)
    for template in templates:
        contents = WheelContents()
        if template.package not in release.without:
            contents = check.gpu_contents(index, name, framework=framework, release=release, build=template)
        text = insert_row(text, name, "builds", _build(matrix, version, template, contents))
    try:
        edited = loads(text, "the result")
    except InvalidMatrix as error:
        raise _NeedsReview(error.cause) from error
    if problems := list(check.release_disagreements(edited, index, name, release)):
        raise _NeedsReview("; ".join(problems))
    return text


def _release(matrix: Matrix, index: Index, *, name: str, version: str, builds: list[FrameworkBuild]) -> Release:
    """Return the matrix row for a release, from its files on PyPI."""
    framework = matrix.frameworks[name]
    upload = check.uploads_of(name, framework, index)[version]
    if upload.date is None:
        raise http.unreachable("pypi", name, "the index gives no upload times, which a release's row needs")
    if builds:  # extend the builds to the new release
        framework = replace(framework, builds=tuple(replace(build, versions=Span(minor(version))) for build in builds))
    own = check.own_packages(name, framework, version)
    absent = tuple(package for package in own if version not in index.uploads(package))
    if own and len(absent) == len(own):
        raise _NeedsReview("it was published only under a package name that none of its builds uses")
    release = Release(version=version, date=upload.date, python=upload.python, without=absent)
    for runtime in (rule.runtime for rule in framework.rules if rule.runtime and version in rule.versions):
        wanted = index.contents(name, version).specifier(runtime)
        usable = [other for other in index.uploads(runtime) if other == version or (wanted and other in wanted)]
        if usable and version not in usable:
            release = replace(release, runtime=usable[-1])
    needed = check.projects(name, framework, release, builds)
    if late := [f"{project} {wanted}" for project, wanted in needed.items() if wanted not in index.uploads(project)]:
        raise _NeedsReview(f"PyPI has no usable file of {', '.join(late)} yet")
    project, project_version = list(needed.items())[-1]
    python = index.uploads(project)[project_version].python

    matches = {other: _companion(index, other, name, release) for other in framework.companions}
    companions = {other: found for other, found in matches.items() if found}
    spans = [python, *(index.uploads(other)[found].python for other, found in companions.items())]
    shared = [candidate for candidate in matrix.pythons if all(candidate in span for span in spans)]
    narrower = shared and shared != [candidate for candidate in matrix.pythons if candidate in python]
    with_python = Span(f"{shared[0]}-{shared[-1]}") if narrower else None
    return replace(release, python=python, companions=companions, with_python=with_python)


def _companion(index: Index, companion: str, name: str, release: Release) -> str | None:
    """Return the version of a companion package, such as torchvision, that goes with a release.

    That is the compatible version that came out with the release, or else the first compatible later version.
    """
    uploads, cutoff = index.uploads(companion), release.date + timedelta(days=7)
    earlier = [version for version, upload in uploads.items() if upload.date and upload.date <= cutoff]
    later = [version for version in uploads if version not in earlier]
    for version in [*reversed(earlier[-3:]), *later[:3]]:
        wanted = index.contents(companion, version).specifier(name)
        if wanted and release.version in wanted:
            return version
    return None


def _build(matrix: Matrix, version: str, template: FrameworkBuild, contents: WheelContents) -> FrameworkBuild:
    """Return a copy of the previous release's build, updated with what the new wheel's metadata says."""
    build = replace(template, versions=Span(minor(version)), source="wheel carried")
    if contents.capabilities and list(contents.capabilities) != (template.code or "").replace("+PTX", "").split():
        # Metadata does not say which PTX there is, so none is claimed.
        build = replace(build, code=" ".join(contents.capabilities), cards=None)
    cuda, cudnn = check.declared_stack(contents, template)
    if template.brings:
        build = replace(build, cuda=cuda or template.cuda, cudnn=cudnn or template.cudnn, lacks=())
        build = replace(build, wheels=template.wheels if build.cuda == template.cuda else ())
        return replace(build, source="wheel") if contents.capabilities and "PTX" not in (build.code or "") else build
    if cuda and (
        contents.cuda not in (None, template.cuda)
        or numbers(cuda) > numbers(_lowest(template.cuda_accepts, template.cuda))
    ):
        build = replace(build, cuda=contents.cuda or max(cuda, template.cuda, key=numbers), cuda_accepts=None)
    if cudnn and numbers(cudnn) > numbers(_lowest(template.cudnn_accepts, template.cudnn)):
        build = replace(build, cudnn=max(cudnn, template.cudnn, key=numbers), cudnn_accepts=None)
    pins = {pin.partition("==")[0]: pin for pin in build.wheels}
    supplied = {name for row in matrix.cuda.libraries for name in row.packages}
    supplied |= {row.package for row in matrix.cudnn.libraries} | {
        n for row in matrix.cuda.majors for n in row.compiler
    }
    for requirement in check.unmet_wheels(matrix, build, contents):
        if requirement.name not in supplied and (floor := check.floor_of([requirement], requirement.name)):
            pins[requirement.name] = f"{requirement.name}=={floor}"
    return replace(build, wheels=tuple(pins.values()))


def _lowest(accepted: Span | None, usual: str) -> str:
    return accepted.low if accepted else usual
