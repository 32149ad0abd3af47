"""Packing the files that an image is to carry into its last layer."""

import json
import tarfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.image.render.workspace import CHECKOUT_VARIABLE
from envbuild.model.application import WORKDIR, ApplicationLayer
from envbuild.model.location import some_of
from envbuild.model.lock import LockedFile
from envbuild.model.lockfile import sha256
from envbuild.pipeline.code import LocalSource, local_sources, members, with_sources, without_credentials
from envbuild.pipeline.goal import Goal
from envbuild.pipeline.needed import check_needed
from envbuild.project.files.copying import select
from envbuild.project.files.listing import FileSelection, ProjectFiles, Purpose
from envbuild.project.files.origin import revision_of, source_of
from envbuild.project.files.report import LeftOutReport
from envbuild.util.reporter import Reporter


def with_application(goal: Goal, cache: Cache, reporter: Reporter) -> Goal:
    """Return the goal with its payload packed, and with the current sources of its local packages."""
    application, root = goal.application, goal.root.resolve()
    assert application
    project = ProjectFiles(root, Purpose.SHIP, goal.allowed_secrets)
    taken = select(project, application.paths)
    files = taken.sizes.keys()
    sources = without_credentials(goal, local_sources(goal, project), cache, taken)
    report = LeftOutReport(reporter)
    if application.paths:
        _show(taken, reporter)
        report.show("Not copied", root, taken.left_out)
    goal = with_sources(goal, sources, cache, report)
    copied, variables = {root / file for file in files}, application.variables
    installed = {PurePosixPath((one.top / file).relative_to(root).as_posix()) for one in sources for file in one.files}
    check_needed(application, root, copied, {root / file for file in installed}, reporter)

    if any(_is_torn(source, copied) for source in sources):
        variables = {CHECKOUT_VARIABLE: "/nonexistent"} | variables
    builds = {name: archive.sha256 for name, archive in goal.code.items()}

    path = cache.put(tars.write(_layer(root, files)))
    revision = revision_of(root, {*files, *installed}) if files else None
    packed = ApplicationLayer(
        layer=LockedFile("project", "0", "project", "project.tar", size=path.stat().st_size, sha256=path.name),
        command=application.command,
        variables=variables,
        digest=sha256(
            json.dumps([path.name, application.command, variables, revision, builds], sort_keys=True).encode()
        ),
        source=source_of(root) if revision else None,
        revision=revision,
        files=tuple(map(str, files)),
        left_out={str(name): reason for name, reason in taken.left_out.items()},
    )
    return replace(goal, packed=packed)


def _layer(root: Path, files: Collection[PurePosixPath]) -> Iterator[tars.Member]:
    """Any user may add files to the directories, as to /work itself."""
    location = WORKDIR.lstrip("/")
    for directory in sorted({PurePosixPath(), *(parent for file in files for parent in file.parents)}):
        info = tarfile.TarInfo(str(location / directory))
        info.type, info.mode = tarfile.DIRTYPE, 0o1777
        yield info, None
    yield from members(root, files, location, keep_links=True)


def _is_torn(source: LocalSource, copied: Collection[Path]) -> bool:
    """Return whether the copy holds only part of a Python package, and so would hide the rest of the installed one."""
    files = {source.top / file for file in source.files}
    directories = {
        parent for directory in {file.parent for file in copied} for parent in (directory, *directory.parents)
    }
    packages = {file.parent for file in files if file.name == "__init__.py"} & directories
    return any(not packages.isdisjoint(file.parents) for file in files.difference(copied))


def _show(taken: FileSelection, reporter: Reporter) -> None:
    counts = Counter(name.parts[0] + "/" * (len(name.parts) > 1) for name in taken.sizes)
    tops = [f"{top} ({count})" if top.endswith("/") else top for top, count in counts.items()]
    size, count = sum(taken.sizes.values()), len(taken.sizes)
    amount = f"{size / 1e6:.1f} MB" if size >= 10**6 else f"{size / 1e3:.1f} kB"
    reporter.note(f"Project files for {WORKDIR} ({count} file{'s' * (count > 1)}, {amount}): {some_of(tops)}")
    if taken.named_secrets:
        reporter.warn(f"As `copy` asks, the image has {some_of(taken.named_secrets)}. Whoever gets it can read that.")
