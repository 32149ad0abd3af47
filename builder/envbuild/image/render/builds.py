"""The step that builds one package from source. It gets only what that needs, so that other projects can reuse it."""

import json

from envbuild.model.image_spec import build_inputs_record
from envbuild.model.lock import UNNAMED, Code, Lock, LockedFile, SourceBuild
from envbuild.util.resources import TEMPLATES

_LOCAL_PACKAGE_SCRIPTS = ("local_package.py", "compile_cache.py", "opened_files.py", "live_import.py")
_MEMORY_PER_JOB = 2 * 2**30
_MEMORY_PER_CUDA_JOB = 5 * 2**30
"""One nvcc takes 2 GB for a framework's headers alone, and several times that for CUTLASS."""


def layer_name(build: SourceBuild) -> str:
    return f"source-{build.name}"


def build_inputs(build: SourceBuild, lock: Lock, code: Code) -> dict[str, str | LockedFile]:
    """Return the source, and the scripts and settings that build it. Without its code, an own package has no source."""
    locked = {file.name: file for file in lock.layers.get("packages", ())}
    source = code.get(build.name) if build.directory else locked[build.name]
    variables = build.compiler | build.variables
    if not source or not source.from_python_index:  # an export has no git tags to take a version from
        variables = {"SETUPTOOLS_SCM_PRETEND_VERSION": source.version if source else "0"} | variables
    settings = {
        "name": build.name,
        "archive": source.filename if source else "code.tar",
        "subdirectory": (source.subdirectory if source else None) or "",
        "directory": build.directory,
        "variables": variables,
        "memory_per_job": _MEMORY_PER_CUDA_JOB if build.architectures else _MEMORY_PER_JOB,
        "metadata_only": build.name == UNNAMED,
    }
    if build.directory:
        settings["inputs_record"] = build_inputs_record(build.name)
    inputs: dict[str, str | LockedFile] = {
        "build.json": json.dumps(settings, indent=2) + "\n",
        "build_source.py": step_script("build_source.py"),
    }
    if source:
        inputs[source.filename] = source
    if build.architectures:
        inputs["site/sitecustomize.py"] = step_script("pretend_gpu.py")
    if build.directory:
        inputs |= {name: step_script(name) for name in _LOCAL_PACKAGE_SCRIPTS}
    return inputs


def notice(build: SourceBuild) -> str | None:
    """Return what is said before a compile that may be long."""
    if not build.architectures or build.name == UNNAMED:
        return None
    capabilities = ", ".join(build.architectures)
    text = f"Compiling {build.name} for capability {capabilities}. That can take from a minute to hours"
    if len(build.architectures) > 2:
        text += ", and several times less for one card, which --card names"
    return f"{text}. The result is kept."


def step_script(name: str) -> str:
    return (TEMPLATES / "steps" / name).read_text(encoding="utf-8")
