"""The labels of our images. They are stored with the image, so their meaning is part of the format."""

import re
from collections.abc import Iterable, Mapping

from envbuild.model.application import ApplicationLayer
from envbuild.model.environment import Environment, Framework, GpuSupport
from envbuild.model.expectations import CodeImport
from envbuild.model.lock import Code, Lock
from envbuild.model.lockfile import digest, sha256

FORMAT = "envbuild.format"
NAME = "envbuild.name"
RECIPE = "envbuild.recipe"
LOCK = "envbuild.lock"
CODE = "envbuild.code"
"""A digest of the sources of the project's own packages, if it has any; or of all that the image carries."""
CARRIES = "envbuild.carries"
"""On an image with a payload: `files`, or `settings` if that is only a command and variables."""
IMPORTS = "envbuild.imports"
"""On an image with a payload: the imports that its project requires, so that any later check can require them too."""
SOURCE, REVISION = "org.opencontainers.image.source", "org.opencontainers.image.revision"
CONTENTS = "envbuild.contents"
"""The commit or sha256 of each package that was given by URL, if it has any."""
ARCHITECTURES = "envbuild.architectures"
"""What CUDA sources were compiled for, if it has any."""
BUILDER, CURRENT_BUILDER = "envbuild.builder", "2"
"""How the lock was turned into an image. Raise the number when a fix changes the image that a lock gives."""

_NUMBER = r"\d{1,4}(\.\d{1,4}){0,3}"
_CARDS = r"(\d\d?\.\d(,\d\d?\.\d)*)?"
_FRAMEWORK = r"[a-z]+=\w[\w.+!-]*"
_OF_ALL = {
    "format": "1",
    "name": r"\w[\w.-]{0,110}",
    "recipe": "[0-9a-f]{64}",
    "lock": "[0-9a-f]{64}",
    "frameworks": f"{_FRAMEWORK}(,{_FRAMEWORK})*",
    "python": _NUMBER,
}
_OF_GPU = {"cuda": _NUMBER, "cudnn": f"({_NUMBER})?", "driver": _NUMBER, "cards": _CARDS, "cards.jit": _CARDS}


def labels_for(lock: Lock) -> dict[str, str]:
    environment = lock.environment
    ours = {
        "format": "1",
        "builder": CURRENT_BUILDER,
        "name": environment.name,
        "recipe": lock.spec_digest,
        "lock": digest(lock),
        "frameworks": ",".join(f"{framework.name}={framework.version}" for framework in environment.frameworks),
        "python": environment.python,
    }
    if gpu := environment.gpu:
        values = (gpu.cuda, gpu.cudnn, gpu.driver, ",".join(gpu.native), ",".join(gpu.jit))
        ours |= dict(zip(_OF_GPU, values, strict=True))
    elif lock.base:  # or it would inherit them from a base image of ours
        ours |= dict.fromkeys(_OF_GPU, "")
    if lock.url_contents:
        ours["contents"] = ",".join(sorted(lock.url_contents))
    if lock.architectures:
        ours["architectures"] = ",".join(lock.architectures)
    return {
        "org.opencontainers.image.title": "envbuild",
        "org.opencontainers.image.version": environment.name,
        "org.opencontainers.image.description": environment.description,
        **{f"envbuild.{key}": value for key, value in ours.items()},
    }


def code_label(code: Code) -> str:
    return sha256(" ".join(code[name].sha256 for name in sorted(code)).encode())


def application_labels(packed: ApplicationLayer) -> dict[str, str]:
    """Source and revision are there even if unknown, or the image would claim those of its base."""
    carries = "files" if packed.files else "settings"
    return {CARRIES: carries, CODE: packed.digest, SOURCE: packed.source or "", REVISION: packed.revision or ""}


def imports_label(imports: Iterable[CodeImport]) -> str:
    """Encode the essential imports as words of the form `MODULE:NAME`, with a `!` before those of the command."""
    words = {f"{'!' * one.is_for_command}{one.module}:{one.name}" for one in imports if one.is_essential}
    return " ".join(sorted(words))


def imports_in(labels: Mapping[str, str]) -> tuple[CodeImport, ...]:
    matches = (re.fullmatch(r"(!?)(\w[\w.]*):(\w*)", word) for word in labels.get(IMPORTS, "").split())
    return tuple(
        CodeImport(match[2], match[3], "its command" if match[1] else "its project", True, bool(match[1]))
        for match in filter(None, matches)
    )


def tag_of(labels: Mapping[str, str]) -> str:
    """Return an image's usual tag."""
    name = labels.get(NAME, "")
    return application_tag(name, labels.get(LOCK, ""), labels.get(CODE, "")) if labels.get(CARRIES) else name


def application_tag(name: str, lock_digest: str, code: str) -> str:
    """Return the tag of an image with a payload. The name is cut so that `-candidate` still fits after it."""
    return f"{name[:100]}-code-{sha256(f'{lock_digest} {code}'.encode())[:12]}"


def environment_in(labels: Mapping[str, str]) -> Environment | None:
    """Read enough of an environment to judge an image unpulled, or return None if the labels are not ours."""
    patterns = _OF_ALL | (_OF_GPU if labels.get("envbuild.cuda") else {})
    said = {key: labels.get(f"envbuild.{key}", "") for key in patterns}
    if not all(re.fullmatch(pattern, said[key], re.ASCII) for key, pattern in patterns.items()):
        return None
    frameworks = tuple(Framework(*pair.split("=")) for pair in said["frameworks"].split(","))
    gpu = None
    if "cuda" in said:
        native, jit = (tuple(filter(None, said[key].split(","))) for key in ("cards", "cards.jit"))
        gpu = GpuSupport(
            cuda=said["cuda"],
            cudnn=said["cudnn"],
            driver=said["driver"],
            driver_cuda=said["cuda"],
            native=native,
            jit=jit,
        )
    return Environment(said["name"], frameworks, said["python"], gpu)


def describe(labels: Mapping[str, str], lock: Lock) -> bool:
    """Return whether these are the labels of this lock. An image of an earlier release has no `CONTENTS`."""
    expected = {key: value for key, value in labels_for(lock).items() if key != CONTENTS or key in labels}
    del expected[BUILDER]
    return all(labels.get(key, "") == value for key, value in expected.items() if key.startswith("envbuild."))


def signature(labels: Mapping[str, str]) -> str:
    """The last line of our images' history. An image built on top of ours inherits the labels, but not this."""
    return f"LABEL {RECIPE}={labels[RECIPE]} {LOCK}={labels[LOCK]}"
