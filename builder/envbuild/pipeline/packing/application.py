"""Packing the application layer: the files that `copy` selects, with the image's command and variables."""

import json
import tarfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from envbuild.cache import tars
from envbuild.image.render.workspace import CHECKOUT_VARIABLE
from envbuild.model.application import WORKDIR, Application, ApplicationLayer
from envbuild.model.location import some_of
from envbuild.model.lock import LockedFile
from envbuild.model.lockfile import sha256
from envbuild.pipeline.packing.archives import Archives, members
from envbuild.pipeline.packing.command import check_command_files
from envbuild.pipeline.packing.local_packages import LocalSource, archive_sources, local_sources, without_credentials
from envbuild.pipeline.resolution import Resolution
from envbuild.project.files.copying import select
from envbuild.project.files.listing import FileSelection, ProjectFiles, Purpose
from envbuild.project.files.origin import revision_of, source_of
from envbuild.project.files.report import LeftOutReport
from envbuild.util.reporter import Reporter


def pack_application(application: Application, resolution: Resolution, reporter: Reporter) -> Archives:
    """Pack the application layer and the local packages from one listing of the project's files."""
    project = resolution.project
    root, cache = project.root.resolve(), project.services.cache
    listing = ProjectFiles(root, Purpose.SHIP, project.options.allowed_secrets)
    selection = select(listing, application.paths)
    sources = without_credentials(local_sources(resolution, listing), project, selection)
    report = LeftOutReport(reporter)
    if application.paths:
        _report_copied(selection, reporter)
        report.show("Not copied", root, selection.left_out)
    archives = archive_sources(sources, cache, report)

    files = selection.sizes.keys()
    copied = {root / file for file in files}
    installed = {source.directory / file for source in sources for file in source.files}
    check_command_files(application, root, copied, installed, reporter)

    variables = application.variables
    if any(_is_partly_copied(source, copied) for source in sources):
        variables = {CHECKOUT_VARIABLE: "/nonexistent"} | variables
    path = cache.put(tars.write(_layer_members(root, files)))
    shipped = {*files, *(PurePosixPath(file.relative_to(root).as_posix()) for file in installed)}
    revision = revision_of(root, shipped) if files else None
    builds = {name: archive.sha256 for name, archive in archives.packages.items()}
    identity = json.dumps([path.name, application.command, variables, revision, builds], sort_keys=True)
    layer = ApplicationLayer(
        layer=LockedFile("project", "0", "project", "project.tar", size=path.stat().st_size, sha256=path.name),
        command=application.command,
        variables=variables,
        digest=sha256(identity.encode()),
        source=source_of(root) if revision else None,
        revision=revision,
        files=tuple(map(str, files)),
        left_out={str(name): reason for name, reason in selection.left_out.items()},
    )
    return replace(archives, application=layer)


def _layer_members(root: Path, files: Collection[PurePosixPath]) -> Iterator[tars.Member]:
    """Yield the layer's files and their directories. Every user may write to the directories, as to /work itself."""
    prefix = WORKDIR.lstrip("/")
    for directory in sorted({PurePosixPath(), *(parent for file in files for parent in file.parents)}):
        info = tarfile.TarInfo(str(prefix / directory))
        info.type, info.mode = tarfile.DIRTYPE, 0o1777
        yield info, None
    yield from members(root, files, prefix, keep_links=True)


def _is_partly_copied(source: LocalSource, copied: Collection[Path]) -> bool:
    """Return whether only part of a Python package is copied, which would hide the rest of the installed package."""
    files = {source.directory / file for file in source.files}
    copied_directories = {parent for path in {file.parent for file in copied} for parent in (path, *path.parents)}
    packages = {file.parent for file in files if file.name == "__init__.py"} & copied_directories
    return any(not packages.isdisjoint(file.parents) for file in files.difference(copied))


def _report_copied(selection: FileSelection, reporter: Reporter) -> None:
    counts = Counter(name.parts[0] + "/" * (len(name.parts) > 1) for name in selection.sizes)
    entries = [f"{name} ({count})" if name.endswith("/") else name for name, count in counts.items()]
    size, count = sum(selection.sizes.values()), len(selection.sizes)
    amount = f"{size / 1e6:.1f} MB" if size >= 10**6 else f"{size / 1e3:.1f} kB"
    reporter.note(f"Project files for {WORKDIR} ({count} file{'s' * (count > 1)}, {amount}): {some_of(entries)}")
    if secrets := selection.named_secrets:
        reporter.warn(f"`copy` names {some_of(secrets)}, so anyone who has the image can read the secrets there.")
