"""The names of environments, such as `tf2.9.3-cuda11.2-py3.10`.

Users have these names stored in image tags and locks, so the name for a given request must never change.
"""

import zlib
from collections.abc import Iterable

from envbuild.matrix import Matrix
from envbuild.model.encodings import encode_additions
from envbuild.model.environment import Framework
from envbuild.model.lock_spec import UserPackages
from envbuild.model.options import OPTIONS, Options
from envbuild.model.request import Request

# These options already appear in the name or in its hash, or only influence which releases are chosen.
_ACCOUNTED_FOR = {
    *("specs", "gpu", "cpu", "python", "cuda", "devel"),
    *("files", "packages", "also", "without", "apt", "base", "as_of", "build_env"),
    *("card", "driver", "matrix"),
}


def environment_name(
    matrix: Matrix, request: Request, frameworks: Iterable[Framework], *, python: str, cuda: str | None
) -> str:
    """Return the name of an environment. It ends with a hash if the request adds anything to the frameworks."""
    companions = {spec.framework: spec.companions for spec in request.specs}
    words = []
    for framework in frameworks:
        words.append(release_word(matrix, framework))
        short_names = matrix.frameworks[framework.name].companions
        words += [short_names.get(name, name) for name, _ in companions.get(framework.name, ())]
    # For the spec `cuda`, the release's word is also the CUDA word, and should appear only once.
    words = [*dict.fromkeys([*words, f"cuda{cuda}" if cuda else "cpu"]), f"py{python}"]
    if request.options.devel:
        words.append("devel")
    others = _other_options(request.options)
    if request.user_packages != UserPackages() or request.options.base or request.as_of or others:
        # The name is the default tag, and two projects' images must not replace each other.
        additions = encode_additions(request.user_packages, request.options.base, request.as_of, others)
        words.append(f"{zlib.crc32(additions):08x}")
    return "-".join(words)


def release_word(matrix: Matrix, framework: Framework) -> str:
    """Return the part of an environment's name that identifies a release, such as `tf2.9.3`."""
    return f"{matrix.frameworks[framework.name].short or framework.name}{framework.version}"


def _other_options(options: Options) -> dict[str, tuple[str, ...]]:
    """Return the remaining options that are set. Hashing them keeps a future option from giving two images one name."""
    options = options.without_application()
    return {name: options.values(name) for name in OPTIONS if name not in _ACCOUNTED_FOR and options.values(name)}
