"""The user's own packages, as far as they touch the frameworks, CUDA and the known bounds."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from envbuild.errors import BadInput, Conflict
from envbuild.matrix.versions import major
from envbuild.model.lock_spec import UserPackages
from envbuild.resolver.candidates import Candidate, exclusive
from envbuild.resolver.fit import Incompatibility, Stage
from envbuild.resolver.stacks import CudaStack
from envbuild.util.redact import redact

_CUDA_WHEEL = re.compile(
    r"cuda-?toolkit|nvidia-(cublas|cudnn|cufft|cufile|curand|cusolver|cusparse|cusparselt|nccl|nvjitlink|nvshmem|nvtx|"
    r"nvvm|cuda-(crt|cupti|nvcc|nvrtc|runtime))(-cu(?P<major>\d+))?"
)
_CUDA_DEB = re.compile(r"(nvidia-cuda-|nvidia-cudnn|cuda(-|$)|libcudnn|libcudart|libcublas).*")


class UserRequirement(NamedTuple):
    """One of the user's requirements."""

    text: str
    name: str
    """Empty for a bare address, or a directory."""
    extras: str = ""
    versions: str = ""
    conditional: bool = False
    by_address: bool = False


@cache
def parse_requirement(text: str) -> UserRequirement:
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    if re.match(r"[a-z+]+://|([\w.-]+\s*@\s*)?([./\\~]|file:|[\w.-]+[/\\])", text):
        return UserRequirement(text, "", by_address=True)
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
        conditional=parsed.marker is not None,
        by_address=parsed.url is not None,
    )


def split_frameworks(extras: UserPackages, names: Collection[str]) -> tuple[list[str], UserPackages]:
    """Specs for the frameworks among the extras, which must be planned and verified as such; and the rest."""
    found = [wanted for wanted in map(parse_requirement, extras.packages) if wanted.name in names]
    for wanted in found:
        if wanted.by_address:
            raise BadInput(f"{wanted.name} cannot come from a URL. Ask for a release, as in {wanted.name}==VERSION.")
    rest = tuple(text for text in extras.packages if parse_requirement(text).name not in names)
    return [wanted.name + wanted.extras + wanted.versions for wanted in found], replace(extras, packages=rest)


def bound_miss(release: Candidate, extras: UserPackages) -> Incompatibility | None:
    """A pin that plainly breaks a known bound. Subtler clashes show when locking."""
    for wanted in map(parse_requirement, extras.packages + extras.constraints):
        if not wanted.versions or wanted.conditional:
            continue
        bounds = [
            (rule.bounds[wanted.name], rule.why)
            for rule in release.rules
            if wanted.name in rule.bounds and not rule.soft
        ]
        if wanted.name in binaries(release):
            bounds.append((f"=={release.release.runtime or release.version}", None))
        for bound, why in bounds:
            if exclusive(bound, wanted.versions):
                cause = f"{release} needs {wanted.name}{bound}{f' ({why})' if why else ''}, not {wanted.text}"
                return Incompatibility(
                    Conflict, cause, Stage.PACKAGES, frameworks=(release.name,), culprits=(wanted.text,)
                )
    return None


def stack_miss(stack: CudaStack | None, extras: UserPackages) -> Incompatibility | None:
    """CUDA among the extras that the plan's own cannot stand in for."""
    culprits = [package for package in extras.apt if _CUDA_DEB.fullmatch(package)]
    for wanted, generation in _cuda_wheels(extras):
        if stack is None or generation not in (None, major(stack.cuda)):
            culprits.append(wanted.text)
    if not culprits:
        return None
    where = f"beside CUDA {stack.cuda}, and CUDA is never in an image twice" if stack else "into a CPU image"
    return Incompatibility(
        Conflict,
        f"{', '.join(culprits)} would bring CUDA libraries {where}",
        Stage.STACK,
        rank=(1,),
        culprits=tuple(culprits),
    )


def supplied(extras: UserPackages, releases: Collection[Candidate]) -> list[str]:
    """The requirements and constraints on what the plan itself installs: CUDA's wheels, and JAX's binaries."""
    own = {name for release in releases for name in binaries(release)}
    parsed = map(parse_requirement, extras.packages + extras.constraints)
    return [wanted.text for wanted in parsed if wanted.name in own or _CUDA_WHEEL.fullmatch(wanted.name)]


def added_cudnn(extras: UserPackages, stack: CudaStack | None) -> list[str]:
    """The user's own cuDNN, which joins a stack that has none."""
    if not stack or stack.cudnn:
        return []
    return [wanted.text for wanted, _ in _cuda_wheels(extras) if wanted.name.startswith("nvidia-cudnn")]


def without(extras: UserPackages, texts: Collection[str]) -> UserPackages:
    names = {parse_requirement(text).name for text in extras.packages if text in texts}
    return replace(
        extras,
        packages=tuple(text for text in extras.packages if text not in texts),
        constraints=tuple(text for text in extras.constraints if text not in texts),
        hashes=tuple(pair for pair in extras.hashes if pair[0] not in names),
        apt=tuple(text for text in extras.apt if text not in texts),
    )


def unpinned(extras: UserPackages, culprits: Collection[str]) -> UserPackages:
    """Return the extras with the culprits' versions left open, and without those that are CUDA."""
    parsed = [parse_requirement(text) for text in extras.packages if text in culprits]
    kept = [wanted.name + wanted.extras for wanted in parsed if not _CUDA_WHEEL.fullmatch(wanted.name)]
    rest = without(extras, culprits)
    return replace(rest, packages=(*rest.packages, *kept))


def binaries(release: Candidate) -> set[str]:
    """Packages that come in the version of the release."""
    return set(filter(None, [*(rule.runtime for rule in release.rules), *(build.plugin for build in release.builds)]))


def _cuda_wheels(extras: UserPackages) -> Iterator[tuple[UserRequirement, str | None]]:
    """Yield NVIDIA's wheels among the extras, each with its CUDA major, where the name says it."""
    for wanted in map(parse_requirement, extras.packages):
        if match := _CUDA_WHEEL.fullmatch(wanted.name):
            # From CUDA 13 NVIDIA's wheels have no suffix.
            yield wanted, match["major"] or ("13" if wanted.name.startswith("nvidia-") else None)
