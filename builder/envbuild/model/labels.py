"""The labels of envbuild's images. Published images keep their labels, so the meaning of a label must never change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from envbuild.model.application import ApplicationLayer
from envbuild.model.environment import Environment, Framework, GpuSupport
from envbuild.model.expectations import CodeImport
from envbuild.model.lockfile import digest, sha256

if TYPE_CHECKING:
    from envbuild.model.lock import Code, Lock

FORMAT = "envbuild.format"
NAME = "envbuild.name"
LOCK_SPEC = "envbuild.recipe"
"""The label that holds the digest of the lock spec."""
LOCK = "envbuild.lock"
CODE = "envbuild.code"
"""The label that holds a hash of the image's application, or else of the source of its local packages."""
CARRIES = "envbuild.carries"
"""The label of an image with an application: `files`, or `settings` if it has only a command and variables."""
IMPORTS = "envbuild.imports"
"""The label that lists the imports which the application needs, so that verification elsewhere can check them."""
SOURCE, REVISION = "org.opencontainers.image.source", "org.opencontainers.image.revision"
CONTENTS = "envbuild.contents"
"""The label that holds the git commit or sha256 of each package that was given by URL."""
ARCHITECTURES = "envbuild.architectures"
"""The label that lists the GPU architectures which CUDA source packages were compiled for."""
BUILDER, CURRENT_BUILDER = "envbuild.builder", "2"
"""The label that holds the version of the build process. Raise the number when a fix changes a lock's image."""

_NUMBER = r"\d{1,4}(\.\d{1,4}){0,3}"
_CAPABILITIES = r"(\d\d?\.\d(,\d\d?\.\d)*)?"
_FRAMEWORK = r"[a-z]+=\w[\w.+!-]*"
_COMMON_PATTERNS = {
    "format": "1",
    "name": r"\w[\w.-]{0,110}",
    "recipe": "[0-9a-f]{64}",
    "lock": "[0-9a-f]{64}",
    "frameworks": f"{_FRAMEWORK}(,{_FRAMEWORK})*",
    "python": _NUMBER,
}
_GPU_PATTERNS = {
    "cuda": _NUMBER,
    "cudnn": f"({_NUMBER})?",
    "driver": _NUMBER,
    "cards": _CAPABILITIES,
    "cards.jit": _CAPABILITIES,
}


def labels_for(lock: Lock) -> dict[str, str]:
    """Return the labels of the image that is built from a lock."""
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
        ours |= dict(zip(_GPU_PATTERNS, values, strict=True))
    elif lock.base:  # otherwise a CPU image would inherit the GPU labels of its base image
        ours |= dict.fromkeys(_GPU_PATTERNS, "")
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
    """Return the value of the `CODE` label for the source of some local packages."""
    return sha256(" ".join(code[name].sha256 for name in sorted(code)).encode())


def application_labels(application: ApplicationLayer) -> dict[str, str]:
    """Return the labels for an application. Unknown values are set to empty, so that the base image's are not
    inherited.
    """
    carries = "files" if application.files else "settings"
    return {
        CARRIES: carries,
        CODE: application.digest,
        SOURCE: application.source or "",
        REVISION: application.revision or "",
    }


def imports_label(imports: Iterable[CodeImport]) -> str:
    """Encode the essential imports as words of the form `MODULE:NAME`. The command's imports start with `!`."""
    words = {f"{'!' * item.is_for_command}{item.module}:{item.name}" for item in imports if item.is_essential}
    return " ".join(sorted(words))


def imports_in(labels: Mapping[str, str]) -> tuple[CodeImport, ...]:
    """Decode the imports that `imports_label` encoded."""
    matches = (re.fullmatch(r"(!?)(\w[\w.]*):(\w*)", word) for word in labels.get(IMPORTS, "").split())
    return tuple(
        CodeImport(match[2], match[3], "its command" if match[1] else "its project", True, bool(match[1]))
        for match in filter(None, matches)
    )


def tag_of(labels: Mapping[str, str]) -> str:
    """Return the default tag of the image that has these labels."""
    name = labels.get(NAME, "")
    return application_tag(name, labels.get(LOCK, ""), labels.get(CODE, "")) if labels.get(CARRIES) else name


def application_tag(name: str, lock_digest: str, code: str) -> str:
    """Return the tag of an image with an application. The name is shortened so that `-candidate` can be appended."""
    return f"{name[:100]}-code-{sha256(f'{lock_digest} {code}'.encode())[:12]}"


def environment_in(labels: Mapping[str, str]) -> Environment | None:
    """Return the environment that an image's labels describe, or None if they are not valid envbuild labels.

    The result has enough detail to decide whether an image is suitable before pulling it.
    """
    patterns = _COMMON_PATTERNS | (_GPU_PATTERNS if labels.get("envbuild.cuda") else {})
    values = {key: labels.get(f"envbuild.{key}", "") for key in patterns}
    if not all(re.fullmatch(pattern, values[key], re.ASCII) for key, pattern in patterns.items()):
        return None
    frameworks = tuple(Framework(*pair.split("=")) for pair in values["frameworks"].split(","))
    gpu = None
    if "cuda" in values:
        native, jit = (tuple(filter(None, values[key].split(","))) for key in ("cards", "cards.jit"))
        gpu = GpuSupport(
            cuda=values["cuda"],
            cudnn=values["cudnn"],
            driver=values["driver"],
            driver_cuda=values["cuda"],
            native=native,
            jit=jit,
        )
    return Environment(values["name"], frameworks, values["python"], gpu)


def match_lock(labels: Mapping[str, str], lock: Lock) -> bool:
    """Return whether these are the labels of this lock. Images from older versions of envbuild may lack `CONTENTS`."""
    expected = {key: value for key, value in labels_for(lock).items() if key != CONTENTS or key in labels}
    del expected[BUILDER]
    return all(labels.get(key, "") == value for key, value in expected.items() if key.startswith("envbuild."))


def signature(labels: Mapping[str, str]) -> str:
    """Return the last line of the history of an envbuild image.

    The line identifies envbuild's own images, because an image built on top of one inherits all of its labels.
    """
    return f"LABEL {LOCK_SPEC}={labels[LOCK_SPEC]} {LOCK}={labels[LOCK]}"
