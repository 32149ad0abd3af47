"""Parses one requirement in any form that pip accepts: PEP 508 text, a URL or a path."""

import re
from dataclasses import replace
from urllib.parse import unquote

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.util.redact import redact

MAX_CHARACTERS = 4000
_URL = re.compile(
    r"(?:(?P<name>[\w.-]+(?:\s*\[[^]]*])?)\s*@\s*)?(?P<url>[a-z+]+://.*?|git\+git@.*?|file:.*?)"
    r"(?:;\s*(?P<marker>\W*[a-z_.]+\W*(?:[=<>!~ ]).*))?"
)
_PATH = re.compile(r"(?:[\w.-]+\s*@\s*)?(?:[./\\~$]|[A-Za-z]:[/\\]|[\w.-]+[/\\]|\S+\.(?:whl|zip|tar\.gz)(?:$|[\[;\s]))")
_WHEEL = re.compile(
    r"(?P<name>[\w.]+)-(?P<version>\d[^-]*)(?:-\d[^-]*)?-(?P<python>[^-]+)-(?P<abi>[^-]+)-(?P<platform>.+)\.whl"
)
_CONDA_BUILD = re.compile(r"/work(/.*)?$|/conda-bld/|/croot/|/feedstock_root/")
_DIRECTORY = re.compile(
    r"(?:(?P<name>[\w.-]+)(?P<early>\[[^]]*])?\s*@\s*)?(?:file:(?://)?)?(?:\$\{PROJECT_ROOT}/|\{root:uri}/)?"
    r"(?P<path>.*?)(?P<extras>\[[^]]*])?(?:#egg=[^;]*)?\s*(?:;(?P<marker>.*))?",
    re.DOTALL,
)


def add_requirement(findings: DependencyFiles, template: Dependency, text: str) -> None:
    """Parse a requirement and add it to `findings`. `template` supplies its location, hashes and other context."""
    if len(text) > MAX_CHARACTERS:
        raise BadInput.at(
            template.location, f"this is over {MAX_CHARACTERS} characters long, so it is not a requirement."
        )
    if match := _URL.fullmatch(text):
        egg = re.search(r"[#&]egg=([\w.-]+(?:\[[^]]*])?)", match["url"])
        # setuptools wrote eggs as NAME-VERSION.
        name = match["name"] or (egg and re.sub(r"-(\d+\.[\w.]*|dev|master)$", "", egg[1]))
        named = _parse(template, name) if name else template
        _add_url(findings, with_marker(named, match["marker"]), match["url"].strip())
    elif _PATH.match(text):
        _add_path(findings, template, text)
    else:
        findings.add(_parse(template, text))


def with_marker(entry: Dependency, marker: str | None) -> Dependency:
    """Return the entry with `marker` added to any marker that it already has."""
    if not marker:
        return entry
    try:
        both = f"({entry.marker}) and ({Marker(marker)})" if entry.marker else str(Marker(marker))
    except InvalidMarker:
        raise BadInput.at(
            entry.location, "the environment marker is malformed. Write it like `; sys_platform == 'linux'`."
        ) from None
    return replace(entry, marker=both)


def _parse(template: Dependency, text: str) -> Dependency:
    requirement, _, marker = text.partition(";")
    # The local version is taken off first, since PEP 440 forbids the `>=1.7+cu110` that people write.
    local = re.search(r"(?<=[\w*])\+([\w.-]+)", requirement)
    try:
        parsed = Requirement(re.sub(r"(?<=[\w*])\+[\w.-]+", "", requirement).rstrip(", \t"))
    except InvalidRequirement:
        parsed = None
    if parsed is None or parsed.url:
        raise BadInput.at(
            template.location, f"`{template.location.text}` is not a requirement. {_advice(template.location.text)}"
        )
    entry = replace(
        template,
        name=canonicalize_name(parsed.name),
        versions=str(parsed.specifier),
        extras=tuple(sorted(map(canonicalize_name, parsed.extras))),
        variant=f"+{local[1]}" if local else template.variant,
    )
    return with_marker(entry, marker.strip())


def _advice(text: str) -> str:
    if re.match(r"[!%]?(pip3?|conda|python3?( -m pip)?) install ", text):
        return "List the packages alone, one to a line, without the command."
    if re.fullmatch(r"Package Version.*", text):
        return "This looks like the output of `pip list`. Write the file with `pip freeze`."
    if match := re.fullmatch(r"([\w.-]+)[ :=]+v?(\d[\w.+]*)", text):
        return f"Write {match[1]}=={match[2]}."
    if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "This is a git conflict marker. Finish the merge."
    return "Write one requirement at a time, like pandas or pandas>=1.5."


def _add_url(findings: DependencyFiles, entry: Dependency, url: str) -> None:
    if url.startswith("file:"):
        _add_path(findings, entry, url)
        return
    if findings.within and url.startswith("git+file:"):
        raise BadInput.at(
            entry.location, "this line names a repository on this machine. If you trust the file, pass it with -f."
        )
    url = findings.address(entry.location, re.sub(r"^git\+git@([^:/]+)[:/]", r"git+ssh://git@\1/", url))
    url = re.sub(r"^git://", "git+git://", url)
    # GitHub closed the git protocol, and serves the same repositories over https.
    url = url.replace("git+git://github.com/", "git+https://github.com/")
    address, _, fragment = url.partition("#")
    url = "#".join(filter(None, [address, "&".join(p for p in fragment.split("&") if not p.startswith("egg="))]))
    if not re.match(r"(git\+(https?|ssh|git|file)|https?)://", url):
        findings.leave_out(
            entry.location, "envbuild downloads only from git and over https; name a release or an archive"
        )
    elif re.search(r"[$\s]", url):
        findings.leave_out(entry.location, "the URL has a variable or a space, and a lock needs the URL in full")
    elif wheel := _WHEEL.fullmatch(unquote(address.rpartition("/")[2])):
        entry = _parse(replace(entry, variant=address), f"{wheel['name']}=={wheel['version']}")
        if not re.search(f"any|linux.*{findings.platform.machine}", wheel["platform"]):
            findings.add(
                replace(entry, origin="the wheel is for another system, so the same version is taken from the index")
            )
            return
        findings.add(replace(entry, url=url))
        if wheel["abi"] != "abi3" and (tag := re.fullmatch(r"cp(\d)(\d+)", wheel["python"])):
            findings.add(
                Dependency(entry.location, "python", f"=={tag[1]}.{tag[2]}.*", marker=entry.marker, quiet=True)
            )
    else:
        findings.add(replace(entry, url=url))


def _add_path(findings: DependencyFiles, entry: Dependency, path: str) -> None:
    """Add a requirement that names a local path.

    A wheel's path, or a conda build directory as `pip freeze` prints it, is replaced by the package's name.
    """
    wheel = _WHEEL.fullmatch(unquote(re.split(r"[/\\]", redact(path).partition("#")[0])[-1]))
    if entry.name and wheel:
        entry = _parse(entry, f"{entry.name}=={wheel['version']}")
        findings.add(replace(entry, origin="the wheel is a local file, so the same version is taken from the index"))
    elif entry.name and _CONDA_BUILD.search(path):
        findings.add(
            replace(
                entry, origin="the path is where conda built the package, so it is taken from the index, in any version"
            )
        )
    else:
        match = _DIRECTORY.fullmatch(unquote(path).replace("///${", "${"))
        assert match
        extras = re.findall(r"[\w.-]+", match["extras"] or match["early"] or "")
        name = canonicalize_name(match["name"] or entry.name)
        entry = replace(entry, name=name, extras=tuple(sorted(map(canonicalize_name, extras))) or entry.extras)
        if not entry.constraint:
            findings.add_path(with_marker(entry, match["marker"]), match["path"].replace("\\", "/") or ".")
