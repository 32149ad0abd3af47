"""`--with`, `--also` and `--without`, applied to what the files say."""

from dataclasses import replace

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.model.location import Note
from envbuild.model.lock import name_in
from envbuild.model.options import Options
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import known, package_of
from envbuild.project.readers.pip_entry import add_requirement


def with_overrides(files: DependencyFiles, options: Options, matrix: Matrix) -> DependencyFiles:
    """Return the findings less what the request does without, and with the packages that it adds."""
    entries, own, left_out = files.entries, files.local_packages, [*files.left_out]
    for text in options.without:
        wanted = Dependency(options.location("without", text), canonicalize_name(text.strip()))
        gone = [entry for entry in entries if _names(entry, matrix) & {wanted.name, package_of(wanted, matrix)}]
        gone += [one.entry for one in own if one.package.name == wanted.name]
        if not gone:
            raise BadInput.at(
                wanted.location, f"no file asks for `{wanted.location.text}`. Give a package's name, with no version."
            )
        left_out += [Note(entry.location, "the request does without it") for entry in gone]
        entries = [entry for entry in entries if entry not in gone]
        own = [one for one in own if one.entry not in gone]

    typed = DependencyFiles()
    for text in options.packages:
        add_requirement(typed, Dependency(options.location("packages", text), "", typed=True), text.strip())
    named = {entry.name for entry in typed.entries}
    for text in options.also:
        if name_in(text) not in named:
            add_requirement(typed, Dependency(options.location("also", text), "", typed=True), text.strip())
    if typed.left_out:
        note = typed.left_out[0]
        raise BadInput.at(note.location, f"`{note.location.text}` cannot be installed: {note.reason}.")
    # A release that the request names replaces a file's directory, and a directory replaces every other line of its name.
    own = [one for one in own if one.entry.typed or one.package.name not in {entry.name for entry in typed.entries}]
    names = {one.package.name for one in own}
    entries = [one for one in entries + typed.entries if one.name not in names and one.owner in ("", *names)]
    return replace(files, entries=entries, local_packages=own, left_out=left_out, changed=files.changed + typed.changed)


def _names(entry: Dependency, matrix: Matrix) -> set[str]:
    """Return the file's name for an entry, and the one that envbuild shows."""
    tables = [known()["conda"]["renamed"], known()["conda"]["renumbered"]] if entry.conda else [known()["misnamed"]]
    return {package_of(entry, matrix), *(table.get(entry.name, entry.name) for table in tables), entry.name}
