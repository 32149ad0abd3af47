"""Recognises the Python distributions that belong to a framework or to CUDA, by their names."""

import re
from functools import cache

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envbuild import frameworks
from envbuild.errors import BadInput
from envbuild.model.environment import Environment
from envbuild.util.redact import redact

_CUDA = re.compile(r"nvidia-(cuda-(runtime|nvrtc|nvcc|cupti)|cublas|cudnn|cufft|curand|cusolver|cusparse)(-cu\d+)?")
_profiles = cache(frameworks.profiles)


@cache
def _primary_profiles() -> list[frameworks.Profile]:
    return [profile for profile in _profiles() if not profile.is_secondary]


def parse_requirement(text: str) -> Requirement:
    """Parse a PEP 508 requirement, and normalise its package name."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        raise BadInput(
            f"{redact(text)!r} is not a Python requirement. Write it as for pip, such as pandas==1.5."
        ) from error
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def is_cuda(name: str) -> bool:
    """Return whether a distribution is one of NVIDIA's CUDA or cuDNN libraries."""
    return bool(_CUDA.fullmatch(name))


def framework_of(name: str) -> str | None:
    """Return the framework that a distribution installs or supplies native code for, or None.

    Front ends and secondary frameworks give None, because they can also be installed as ordinary packages.
    """
    for profile in _primary_profiles():
        if name in (*profile.distributions, *profile.binaries) and not profile.is_front_end:
            return profile.name
    return None


def framework_distributions() -> set[str]:
    """Return the distribution names of the primary frameworks, their front ends, native code and companion packages."""
    profiles = _primary_profiles()
    return {name for profile in profiles for name in (*profile.distributions, *profile.binaries, *profile.companions)}


def is_protected(name: str, environment: Environment) -> bool:
    """Return whether a distribution is part of a framework or of CUDA, so that other packages may not replace it.

    A front end or a secondary framework counts only if the environment includes it.
    """
    requested = {framework.name for framework in environment.frameworks}
    for profile in _profiles():
        if (profile.is_front_end or profile.is_secondary) and name in profile.distributions:
            return profile.name in requested
    return name in framework_distributions() or is_cuda(name)


def aliases_of(name: str) -> tuple[str, ...]:
    """Return the other distributions that install the same framework, such as tensorflow for tensorflow-cpu."""
    for profile in _profiles():
        if name in profile.distributions:
            return tuple(alias for alias in profile.distributions if alias != name)
    return ()


def main_distribution(name: str) -> str:
    """Return the name by which other packages require a distribution, such as tensorflow for tensorflow-cpu."""
    return next((profile.distributions[0] for profile in _profiles() if name in profile.distributions), name)


def pytorch_index_distributions() -> tuple[str, ...]:
    """Return the distributions that come from PyTorch's own index when a lock spec has a `pytorch_build`."""
    torch = frameworks.profile("torch")
    return (*torch.distributions, *torch.companions)
