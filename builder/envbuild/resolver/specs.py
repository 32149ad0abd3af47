"""Parsing of framework specs as users type them, such as `tf==2.9`, `torch>=2.4` or `jax[cuda12]`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from envbuild import frameworks
from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.schema import FrameworkEntry
from envbuild.model.request import Spec

_SPEC = re.compile(r"([a-z][a-z0-9_-]*)(?:\[([a-z0-9_,-]*)\])?([=<>!~].*)?")
_CLAUSE = re.compile(r"(===?|=|!=|~=|<=?|>=?)v?(\d[a-z0-9.-]*?)(\.[*x])?(?:\+([a-z0-9.]+))?")
EXAMPLES = 'Write a spec like tf==2.9, "torch>=2.4" or jax.'


class KnownName(NamedTuple):
    """The meaning of a name that a spec may use, such as `tf`, `tensorflow-gpu` or `torchvision`."""

    framework: str
    package: str
    device: str
    """The device that the name implies: `any`, `cpu`, `gpu` or a CUDA version."""


@dataclass
class DeviceHints:
    """Collects requests for the CPU, a GPU or a CUDA version, each with the spec or option that it came from."""

    gpu: str | None = None
    cpu: str | None = None
    cuda: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, device: str, origin: str) -> None:
        """Record that the spec or option `origin` asks for `device`, which is any, cpu, gpu or a CUDA version."""
        if device == "cpu":
            self.cpu = origin
        elif device != "any":
            self.gpu = origin
            if device != "gpu":
                self.cuda[device] = origin

    def toolkit(self) -> str | None:
        """Return the most specific CUDA version that was requested. Raise `BadInput` if the requests conflict."""
        if self.gpu and self.cpu:
            raise BadInput(f"{self.gpu} asks for a GPU image and {self.cpu} for a CPU image. Keep one of them.")
        toolkit = max(self.cuda, key=len, default=None)
        for other, origin in self.cuda.items():
            if toolkit and not f"{toolkit}.".startswith(f"{other}."):
                raise BadInput(f"{origin} and {self.cuda[toolkit]} ask for different CUDA versions. Keep one of them.")
        return toolkit


def parse_specs(matrix: Matrix, words: Iterable[str], hints: DeviceHints) -> tuple[Spec, ...]:
    """Parse command-line arguments into one spec for each framework, and add any device that they imply to `hints`."""
    clauses: dict[str, dict[str, list[str]]] = {}
    # `tf == 2.9` and `tf =2.9` arrive as several words.
    for text in re.sub(r"\s*([=<>!~,\[]+)\s*", r"\1", " ".join(words)).split():
        if not (match := _SPEC.fullmatch(text.lower())):
            raise BadInput(f"{text!r} is not a valid framework spec. {_advice(matrix, text)}")
        framework, package, device = _name(matrix, match[1].replace("_", "-"), text)
        hints.add(device, text)
        if matrix.frameworks[framework].needs_gpu:
            hints.add("gpu", text)
        extras = matrix.frameworks[framework].extras
        for extra in filter(None, (match[2] or "").replace("_", "-").split(",")):
            if extra not in extras:
                known = f"The known extras are {', '.join(extras)}." if extras else "Leave it out."
                raise BadInput(f"envbuild does not know the extra [{extra}] of {framework}. {known}")
            hints.add(extras[extra], text)
        package_clauses = clauses.setdefault(framework, {}).setdefault(package, [])
        if match[3]:
            package_clauses += [_clause(clause, text, hints) for clause in match[3].split(",")]
        if package == framework:
            package_clauses[:] = [
                _as_published(matrix.frameworks[framework], clause, hints) for clause in package_clauses
            ]
        if SpecifierSet(",".join(package_clauses)).is_unsatisfiable():
            raise BadInput(f"No version of {package} can be {' and '.join(package_clauses)}. Ask for one version.")
    if not clauses:
        raise BadInput(f"Name a framework. {EXAMPLES}")
    specs = []
    for framework, packages in clauses.items():
        versions = {package: ",".join(dict.fromkeys(found)) for package, found in packages.items()}
        specs.append(Spec(framework, versions.pop(framework, ""), tuple(sorted(versions.items()))))
    return tuple(specs)


def _as_published(framework: FrameworkEntry, clause: str, hints: DeviceHints) -> str:
    """Adjust an exact version to one in the matrix, if they differ only by a post-release or a CUDA patch number."""
    known = {f"=={release.version}": release for release in framework.releases}
    if framework.toolkit:  # ignore the patch number, which is 12.4.131 to nvcc and 12.4.1 in NVIDIA's image tags
        return re.sub(r"^(==\d+\.\d+)\.\d+$", r"\1.*", clause)
    if any(version.startswith(f"{clause}.post") for version in known):
        # Some of the release's packages were withdrawn, and uploaded again as a post-release.
        is_complete = clause in known and not known[clause].without and framework.builds_of(clause[2:])
        return clause if is_complete else f"{clause}.*"
    final = re.sub(r"\.post\d+$", "", clause)
    if clause in known or final not in known:
        return clause
    hints.warnings.append(f"envbuild does not know {framework.title} {clause[2:]}, and uses {final[2:]} instead.")
    return final


def known_names(matrix: Matrix) -> dict[str, KnownName]:
    """Return every name that a spec may use, with its meaning."""
    names: dict[str, KnownName] = {}
    for name, framework in matrix.frameworks.items():
        names |= {alias: KnownName(name, name, device) for alias, device in ({name: "any"} | framework.names).items()}
        names |= {companion: KnownName(name, companion, "any") for companion in framework.companions}
    return names


def framework_named(matrix: Matrix, text: str) -> str:
    """Return the matrix's name for a framework that the user named, such as `tensorflow` for `tf`."""
    return _name(matrix, text.strip().lower().replace("_", "-"), text).framework


def _name(matrix: Matrix, name: str, text: str) -> KnownName:
    if found := known_names(matrix).get(name):
        return found
    raise BadInput(f"{text!r} is not a known framework. {_advice(matrix, text)}")


def _advice(matrix: Matrix, text: str) -> str:
    """Guess what the user meant by an invalid spec, and return a sentence of advice."""
    from difflib import get_close_matches

    parts = re.fullmatch(r"([a-z_-]*?)[-_@:/=]*v?(\d[\w.+]*)?", text.lower())
    name, version = (parts[1], parts[2]) if parts else (re.split("[^a-z_-]", text.lower())[0], None)
    if not name and version:
        return f"Join a version to its framework, as in tf=={version}."
    if option := {"python": "python", "py": "python", "cuda": "cuda", "cudatoolkit": "cuda"}.get(name):
        return f"Write --{option} {version or 'VERSION'}."
    if name in ("gpu", "cpu"):
        return f"Write --{name}."
    if name in ("cudnn", *(binary for profile in frameworks.profiles() for binary in profile.binaries)):
        return "Leave it out: envbuild installs the version that the framework needs."
    if close := get_close_matches(name, known_names(matrix), n=1, cutoff=0.75):
        if version or close[0] != name:
            return f"Did you mean {close[0]}{f'=={version}' if version else ''}?"
        return EXAMPLES
    return f"envbuild knows {', '.join(matrix.frameworks)}. {EXAMPLES} To add any other package, use --with."


def _clause(clause: str, text: str, hints: DeviceHints) -> str:
    """Translate one version comparison into PEP 440. A version such as `2.9` matches all of its patch releases."""
    malformed = BadInput(f"{text!r} has a malformed version. {EXAMPLES}")
    if not (match := _CLAUSE.fullmatch(clause)):
        raise malformed
    operator = "==" if match[1] in ("=", "===") else match[1]
    local = match[4]
    try:
        version = Version(match[2])
    except InvalidVersion:
        raise malformed from None
    if local and not re.fullmatch(r"cpu|cu\d{2,3}", local):
        raise BadInput(f"envbuild does not know the build +{local} in {text!r}. Write +cpu, or one such as +cu118.")
    if local:
        hints.add(local if local == "cpu" else parse_cuda(local), text)
    release = list(version.release)
    if version.is_prerelease:
        release += [0] * (3 - len(release))
        final = ".".join(map(str, release))
        if operator == "==":
            hints.warnings.append(f"envbuild supports only final releases, so it uses {final} instead of {version}.")
        version = Version(final)
    if match[3] or (len(release) < 3 and not version.is_postrelease):
        if operator in ("==", "!="):
            return f"{operator}{version.base_version}.*"
        if operator in ("<=", ">"):
            return ("<" if operator == "<=" else ">=") + ".".join(map(str, [*release[:-1], release[-1] + 1]))
    try:
        return str(SpecifierSet(f"{operator}{version}"))
    except InvalidSpecifier:
        raise malformed from None


def parse_cuda(text: str) -> str:
    """Return the CUDA version in text such as `11.8`, `cu118` or `cuda 12`, without any patch number."""
    typed = text.strip().lower()
    if match := re.fullmatch(r"cu([0-9]{1,2})([0-9])", typed):
        # cu11 to cu19 are the suffixes of NVIDIA's wheels, and name a major version.
        return typed[2:] if match[1] == "1" else f"{match[1]}.{match[2]}"
    if match := re.fullmatch(r"(?:cuda ?)?([0-9]{1,2}(?:\.[0-9])?)(?:\.[0-9]+|\.[*x])?", typed):
        return match[1]
    raise BadInput(f"{text!r} is not a CUDA version. Write one like --cuda 11.8, or --cuda 12 for any 12.x.")
