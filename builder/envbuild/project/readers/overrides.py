"""Applies `--with`, `--also` and `--without` to the requirements from the dependency files."""

from dataclasses import replace

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.model.location import Note
from envbuild.model.names import name_in
from envbuild.model.options import Options
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import known, package_of
from envbuild.project.readers.pip_entry import add_requirement


def with_overrides(files: DependencyFiles, options: Options, matrix: Matrix) -> DependencyFiles:
    """Return the requirements with the `--without` packages removed, and the `--with` and `--also` packages added."""
    entries, local_packages, left_out = files.entries, files.local_packages, [*files.left_out]
    for text in options.without:
        unwanted = Dependency(options.location("without", text), canonicalize_name(text.strip()))
        removed = [entry for entry in entries if _names(entry, matrix) & {unwanted.name, package_of(unwanted, matrix)}]
        removed += [local.entry for local in local_packages if local.package.name == unwanted.name]
        if not removed:
            raise BadInput.at(
                unwanted.location,
                f"no file asks for `{unwanted.location.text}`. Give a package's name, with no version.",
            )
        left_out += [Note(entry.location, "this package is skipped with --without") for entry in removed]
        entries = [entry for entry in entries if entry not in removed]
        local_packages = [local for local in local_packages if local.entry not in removed]

    typed = DependencyFiles(platform=files.platform)
    for text in options.packages:
        add_requirement(typed, Dependency(options.location("packages", text), "", typed=True), text.strip())
    named = {entry.name for entry in typed.entries}
    for text in options.also:
        if name_in(text) not in named:
            add_requirement(typed, Dependency(options.location("also", text), "", typed=True), text.strip())
    if typed.left_out:
        note = typed.left_out[0]
        raise BadInput.at(note.location, f"`{note.location.text}` cannot be installed: {note.reason}.")
    # A release given with --with replaces a local package from a file. Otherwise a local package replaces every other
    # requirement of the same name.
    local_packages = [
        local
        for local in local_packages
        if local.entry.typed or local.package.name not in {entry.name for entry in typed.entries}
    ]
    names = {local.package.name for local in local_packages}
    entries = [entry for entry in entries + typed.entries if entry.name not in names and entry.owner in ("", *names)]
    return replace(
        files, entries=entries, local_packages=local_packages, left_out=left_out, changed=files.changed + typed.changed
    )


def _names(entry: Dependency, matrix: Matrix) -> set[str]:
    """Return the names by which `--without` can refer to an entry: its name in the file, and its name on PyPI."""
    tables = [known()["conda"]["renamed"], known()["conda"]["renumbered"]] if entry.conda else [known()["misnamed"]]
    return {package_of(entry, matrix), *(table.get(entry.name, entry.name) for table in tables), entry.name}
