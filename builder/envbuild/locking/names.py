"""Python packages that have a special part in an image, by name."""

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
def _primary() -> list[frameworks.Profile]:
    return [profile for profile in _profiles() if not profile.is_secondary]


def parse(text: str) -> Requirement:
    """A requirement, with its name normalised."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        raise BadInput(
            f"{redact(text)!r} is not a Python requirement. Write it as for pip, such as pandas==1.5."
        ) from error
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def is_cuda(name: str) -> bool:
    """Whether it is one of the wheels that make up a CUDA stack."""
    return bool(_CUDA.fullmatch(name))


def framework_of(name: str) -> str | None:
    """The framework that this distribution is, or holds the native code of. Some are ordinary packages too."""
    for profile in _primary():
        if name in (*profile.distributions, *profile.binaries) and not profile.is_front_end:
            return profile.name
    return None


def framework_distributions() -> set[str]:
    """The primary frameworks, front ends included, with their binaries and companions."""
    return {name for profile in _primary() for name in (*profile.distributions, *profile.binaries, *profile.companions)}


def is_held(name: str, environment: Environment) -> bool:
    """Whether no other package may move it. A front end or secondary framework that was not asked for is not."""
    asked = {framework.name for framework in environment.frameworks}
    for profile in _profiles():
        if (profile.is_front_end or profile.is_secondary) and name in profile.distributions:
            return profile.name in asked
    return name in framework_distributions() or is_cuda(name)


def twins_of(name: str) -> tuple[str, ...]:
    """The other names of a framework's distribution, such as tensorflow for tensorflow-cpu."""
    for profile in _profiles():
        if name in profile.distributions:
            return tuple(twin for twin in profile.distributions if twin != name)
    return ()


def usual_name(name: str) -> str:
    """The name that others require a framework by, such as tensorflow for tensorflow-cpu."""
    return next((profile.distributions[0] for profile in _profiles() if name in profile.distributions), name)


def on_pytorch_index() -> tuple[str, ...]:
    """What a recipe with a `pytorch_build` takes from PyTorch's index."""
    torch = frameworks.profile("torch")
    return (*torch.distributions, *torch.companions)
