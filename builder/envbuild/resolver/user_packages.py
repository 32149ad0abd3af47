"""How the user's added packages interact with the frameworks, with CUDA and with the matrix's version limits."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from envbuild.errors import BadInput, Conflict
from envbuild.matrix.versions import major
from envbuild.model.lock_spec import UserPackages
from envbuild.resolver.candidates import Candidate, are_disjoint
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.stacks import CudaStack
from envbuild.util.redact import redact

_CUDA_WHEEL = re.compile(
    r"cuda-?toolkit|nvidia-(cublas|cudnn|cufft|cufile|curand|cusolver|cusparse|cusparselt|nccl|nvjitlink|nvshmem|nvtx|"
    r"nvvm|cuda-(crt|cupti|nvcc|nvrtc|runtime))(-cu(?P<major>\d+))?"
)
_CUDA_DEB = re.compile(r"(nvidia-cuda-|nvidia-cudnn|cuda(-|$)|libcudnn|libcudart|libcublas).*")


class UserRequirement(NamedTuple):
    """One of the user's Python requirements, split into its parts."""

    text: str
    name: str
    """The normalized package name. Empty for a bare URL or a directory."""
    extras: str = ""
    versions: str = ""
    has_marker: bool = False
    is_url: bool = False


@cache
def parse_requirement(text: str) -> UserRequirement:
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    if re.match(r"[a-z+]+://|([\w.-]+\s*@\s*)?([./\\~]|file:|[\w.-]+[/\\])", text):
        return UserRequirement(text, "", is_url=True)
    try:
        parsed = Requirement(text)
    except InvalidRequirement:
        shown = redact(text)
        raise BadInput(f'{shown!r} is not a Python requirement. Write one like pandas or "pandas>=1.5".') from None
    extras = f"[{','.join(sorted(parsed.extras))}]" if parsed.extras else ""
    name = canonicalize_name(parsed.name)
    return UserRequirement(
        text=text,
        name=name,
        extras=extras,
        versions=str(parsed.specifier),
        has_marker=parsed.marker is not None,
        is_url=parsed.url is not None,
    )


def split_frameworks(user_packages: UserPackages, names: Collection[str]) -> tuple[list[str], UserPackages]:
    """Separate the frameworks in `names` from the user's other packages, so that they are planned and verified.

    Return specs for those frameworks, and the remaining packages.
    """
    found = [requirement for requirement in map(parse_requirement, user_packages.packages) if requirement.name in names]
    for requirement in found:
        if requirement.is_url:
            raise BadInput(
                f"{requirement.name} cannot come from a URL. Ask for a release, as in {requirement.name}==VERSION."
            )
    rest = tuple(text for text in user_packages.packages if parse_requirement(text).name not in names)
    return [requirement.name + requirement.extras + requirement.versions for requirement in found], replace(
        user_packages, packages=rest
    )


def bound_incompatibility(release: Candidate, user_packages: UserPackages) -> Incompatibility | None:
    """Return an incompatibility if one of the user's pins is outside a version range that the release requires.

    Conflicts that involve indirect dependencies are found later, by locking.
    """
    for requirement in map(parse_requirement, user_packages.packages + user_packages.constraints):
        if not requirement.versions or requirement.has_marker:
            continue
        bounds = [
            (rule.bounds[requirement.name], rule.why)
            for rule in release.rules
            if requirement.name in rule.bounds and not rule.soft
        ]
        if requirement.name in binaries(release):
            bounds.append((f"=={release.release.runtime or release.version}", None))
        for bound, why in bounds:
            if are_disjoint(bound, requirement.versions):
                cause = f"{release} needs {requirement.name}{bound}{f' ({why})' if why else ''}, not {requirement.text}"
                return Incompatibility(
                    Conflict, cause, Stage.PACKAGES, frameworks=(release.name,), culprits=(requirement.text,)
                )
    return None


def stack_incompatibility(stack: CudaStack | None, user_packages: UserPackages) -> Incompatibility | None:
    """Return an incompatibility if the user adds CUDA packages that conflict with the plan's CUDA or a CPU image."""
    culprits = [package for package in user_packages.apt if _CUDA_DEB.fullmatch(package)]
    for requirement, cuda_major in _cuda_wheels(user_packages):
        if stack is None or cuda_major not in (None, major(stack.cuda)):
            culprits.append(requirement.text)
    if not culprits:
        return None
    where = f"beside CUDA {stack.cuda}, and an image can hold only one CUDA" if stack else "into a CPU image"
    return Incompatibility(
        Conflict,
        f"{', '.join(culprits)} would install CUDA libraries {where}",
        Stage.STACK,
        rank=(1,),
        culprits=tuple(culprits),
    )


def supplied(user_packages: UserPackages, releases: Collection[Candidate]) -> list[str]:
    """Return the user's requirements and constraints on packages that the plan already installs, such as jaxlib."""
    binary_names = {name for release in releases for name in binaries(release)}
    parsed = map(parse_requirement, user_packages.packages + user_packages.constraints)
    return [
        requirement.text
        for requirement in parsed
        if requirement.name in binary_names or _CUDA_WHEEL.fullmatch(requirement.name)
    ]


def added_cudnn(user_packages: UserPackages, stack: CudaStack | None) -> list[str]:
    """Return the user's cuDNN requirements if the CUDA stack has no cuDNN, in which case they are installed."""
    if not stack or stack.cudnn:
        return []
    return [
        requirement.text
        for requirement, _ in _cuda_wheels(user_packages)
        if requirement.name.startswith("nvidia-cudnn")
    ]


def without(user_packages: UserPackages, texts: Collection[str]) -> UserPackages:
    """Return the user's packages without the requirements, constraints and Debian packages in `texts`."""
    names = {parse_requirement(text).name for text in user_packages.packages if text in texts}
    return replace(
        user_packages,
        packages=tuple(text for text in user_packages.packages if text not in texts),
        constraints=tuple(text for text in user_packages.constraints if text not in texts),
        hashes=tuple(pair for pair in user_packages.hashes if pair[0] not in names),
        apt=tuple(text for text in user_packages.apt if text not in texts),
    )


def unpinned(user_packages: UserPackages, culprits: Collection[str]) -> UserPackages:
    """Return the user's packages with the versions removed from `culprits`. Culprits that are CUDA are dropped."""
    parsed = [parse_requirement(text) for text in user_packages.packages if text in culprits]
    kept = [
        requirement.name + requirement.extras for requirement in parsed if not _CUDA_WHEEL.fullmatch(requirement.name)
    ]
    rest = without(user_packages, culprits)
    return replace(rest, packages=(*rest.packages, *kept))


def binaries(release: Candidate) -> set[str]:
    """Return the packages, such as jaxlib, that hold a release's native code and must match its version."""
    return set(filter(None, [*(rule.runtime for rule in release.rules), *(build.plugin for build in release.builds)]))


def _cuda_wheels(user_packages: UserPackages) -> Iterator[tuple[UserRequirement, str | None]]:
    """Yield each of NVIDIA's wheels that the user added, with its major CUDA version if the name gives one."""
    for requirement in map(parse_requirement, user_packages.packages):
        if match := _CUDA_WHEEL.fullmatch(requirement.name):
            # From CUDA 13 NVIDIA's wheels have no suffix.
            yield requirement, match["major"] or ("13" if requirement.name.startswith("nvidia-") else None)
