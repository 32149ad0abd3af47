"""A lock's inputs: everything that a project asks for, as sorted lines of the form `key: value`.

The lines are normalised, so that comments, spacing, the order of lines and the location of the project do not affect
them. The matrix does not affect them either. Locks store these lines, so changing how a line is written makes existing
locks stale.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from envbuild.frameworks import profiles
from envbuild.model.encodings import encode_local_package
from envbuild.model.lockfile import sha256
from envbuild.model.names import name_in
from envbuild.model.options import OPTIONS, Options
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement
from envbuild.util.redact import redact

_SINGLE_VALUED = {"backends", "first-indexes", *(option.key for option in OPTIONS.values() if option.kind != "list")}


def input_lines(options: Options, files: DependencyFiles) -> tuple[str, ...]:
    """Return the lines that a new lock records for these options and dependency files."""
    pairs = [*_from_options(options), *_from_files(options, files)]
    return tuple(sorted({f"{key}: {_printable(redact(value))}" for key, value in pairs}))


def describe_changes(old: Iterable[str], new: Iterable[str]) -> list[str]:
    """Describe each input line that was added, removed or changed."""
    removed, added = _by_subject({*old} - {*new}), _by_subject({*new} - {*old})
    changes = []
    for subject in sorted(removed.keys() | added.keys()):
        if len(removed[subject]) == len(added[subject]) == 1:
            changes.append(f"changed `{removed[subject][0]}` to `{added[subject][0]}`")
        else:
            changes += [f"removed `{line}`" for line in removed[subject]]
            changes += [f"added `{line}`" for line in added[subject]]
    return changes


def backends_in_order(names: Iterable[str]) -> list[str]:
    """Return the frameworks among some package names, in order, if one of the packages is a front end such as Keras.

    The order matters only in that case, because the front end runs on the first of the other frameworks.
    """
    by_package = {name: profile for profile in profiles() if not profile.is_secondary for name in profile.distributions}
    frameworks = [by_package[name] for name in names if name in by_package]
    if not any(framework.is_front_end for framework in frameworks):
        return []
    return [framework.name for framework in frameworks if not framework.is_front_end]


def _from_options(options: Options) -> Iterator[tuple[str, str]]:
    """Yield the key and the value of each option that affects a lock.

    `gpu: false` is left out, because it is usually the default. The lock's environment records the device.
    """
    for name, option in OPTIONS.items():
        if option.key and not (option.is_path or option.is_application):
            yield from ((option.key, value) for value in _normalised_values(options, name))


def _normalised_values(options: Options, name: str) -> Sequence[str]:
    values = options.values(name)
    match name:
        case "specs":
            return ["".join(spec.lower().split()) for spec in values]
        case "packages" | "also":
            return _normalised_requirements(options, name)
        case "without":
            return [canonicalize_name(package.strip()) for package in values]
        case "card":
            return [gpu.strip().lower() for gpu in values]
        case "build_env":  # the last value of a variable wins
            return list({assignment.partition("=")[0]: assignment for assignment in values}.values())
    return values


def _normalised_requirements(options: Options, name: str) -> list[str]:
    parsed = DependencyFiles()
    for text in options.values(name):
        add_requirement(parsed, Dependency(options.location(name, text), "", typed=True), text.strip())
    directories = [replace(entry, url=_portable_path(entry.url or ".")) for entry in parsed.paths]
    return [_describe(entry) for entry in [*parsed.entries, *directories]]


def _portable_path(path: str) -> str:
    """Normalise a relative path. Of an absolute path, which differs between machines, keep only the last part."""
    path = posixpath.normpath(path)
    if re.match(r"[/~]|[A-Za-z]:", path):
        return f".../{posixpath.basename(path)}"
    return path if path.startswith(".") else f"./{path}"


def _from_files(options: Options, files: DependencyFiles) -> Iterator[tuple[str, str]]:
    excluded = set(_normalised_values(options, "without"))
    for entry in files.entries:
        if entry.name in excluded:  # the lock goes into the image, and this line may hold a private URL
            continue
        kind = "constraint" if entry.constraint else "requirement"
        yield f"conda-{kind}" if entry.conda else kind, _describe(entry)

    names = [name_in(text) or "" for text in options.packages + options.also]
    names += [entry.name for entry in files.entries]
    for local in files.local_packages:
        name, directory, language, *needs = encode_local_package(local.package, names)
        built_with = f", built with {' '.join(sorted(needs))}" if needs else ""
        yield "local-package", f"{name} in {directory} ({language}{built_with})"
    if len(backends := _backend_order(options, names)) > 1:
        yield "backends", " ".join(backends)

    yield from (("apt", package) for package in files.debian)
    yield from (("index", url) for url in files.indexes)
    yield from (("index-pin", _describe(entry)) for entry in files.index_pins)
    if files.first_indexes:
        yield "first-indexes", " ".join(files.first_indexes)


def _backend_order(options: Options, packages: Sequence[str]) -> list[str]:
    """Return the possible back ends of a front end in the order of the request, or nothing if there is no front end."""
    front_ends = {name for profile in profiles() if profile.is_front_end for name in profile.distributions}
    # Every spec is listed, because only the matrix knows a framework's other names, such as `tf`.
    specs = [name_in(spec) or spec for spec in options.specs]
    if not (requested := front_ends.intersection([*specs, *packages])):
        return []
    others = [name for name in specs if name not in front_ends]
    return list(dict.fromkeys([*others, *backends_in_order([*requested, *packages])]))


def _describe(entry: Dependency) -> str:
    """Return a dependency as a PEP 508 requirement, followed by the details that PEP 508 cannot express."""
    text = replace(entry, versions=",".join(sorted(entry.versions.split(",")))).requirement
    if entry.marker:
        text += f" ; {entry.marker}"
    # A package can have hundreds of hashes, so they are summarised by one.
    hashes = sha256(" ".join(sorted(entry.hashes)).encode())[:32] if entry.hashes else ""
    details = {"build": entry.variant, "channel": entry.channel, "hashes": hashes}
    return text + "".join(f" ({label} {value})" for label, value in details.items() if value)


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _by_subject(lines: Iterable[str]) -> defaultdict[tuple[str, str], list[str]]:
    """Group lines by the option or package that they are about, so that an old line can be paired with a new one."""
    groups = defaultdict(list)
    for line in sorted(lines):
        key, _, value = line.partition(": ")
        groups[key, "" if key in _SINGLE_VALUED else re.split(r"[^\w./:+-]", value)[0]].append(line)
    return groups
