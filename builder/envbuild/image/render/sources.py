"""The inputs with which `templates/steps/build_source.py` builds one Python package from source."""

import json
from collections.abc import Mapping

from envbuild.image.render import templates
from envbuild.image.render.roots import Roots
from envbuild.model.image_spec import Inputs, build_inputs_record
from envbuild.model.lock import UNNAMED, LockedFile, SourceBuild

_LOCAL_PACKAGE_SCRIPTS = ("local_package.py", "compile_cache.py", "opened_files.py", "live_import.py")
_MEMORY_PER_JOB = 2 * 2**30
_MEMORY_PER_CUDA_JOB = 5 * 2**30
"""One nvcc process takes 2 GB for a framework's headers alone, and several times that for CUTLASS."""


def plain_build_inputs(source: LockedFile, roots: Roots) -> Inputs:
    """Return the inputs for a source package for which the lock records no build settings."""
    return _inputs(source.name, source, {"unpack_into": f"{roots.tmp}/build/{source.name}"}, variables={})


def build_inputs(build: SourceBuild, source: LockedFile | None, roots: Roots) -> Inputs:
    """Return the inputs for a source package that gets a layer of its own.

    `source` is None for a local package whose code has not been packed.
    """
    settings: dict[str, object] = {"unpack_into": f"{roots.tmp}/builds/{build.name}/source"}
    scripts: Inputs = {}
    if build.name == UNNAMED:
        settings["metadata_only"] = True
    if build.architectures:
        settings["memory_per_job"] = _MEMORY_PER_CUDA_JOB
        scripts["site/sitecustomize.py"] = templates.read("steps/pretend_gpu.py")
    if build.directory:
        settings |= {"directory": build.directory, "inputs_record": build_inputs_record(build.name)}
        scripts |= {name: templates.read(f"steps/{name}") for name in _LOCAL_PACKAGE_SCRIPTS}
    variables = roots.relocate_variables(build.compiler | build.variables)
    return _inputs(build.name, source, settings, variables=variables) | scripts


def _inputs(
    name: str, source: LockedFile | None, settings: Mapping[str, object], *, variables: dict[str, str]
) -> Inputs:
    if not source or not source.from_python_index:  # an exported tree has no git tags to take a version from
        variables = {"SETUPTOOLS_SCM_PRETEND_VERSION": source.version if source else "0"} | variables
    document = {
        "name": name,
        "archive": source.filename if source else "code.tar",
        "subdirectory": (source.subdirectory if source else None) or "",
        "variables": variables,
        "memory_per_job": _MEMORY_PER_JOB,
        **settings,
    }
    return {
        "build.json": json.dumps(document, indent=2) + "\n",
        "build_source.py": templates.read("steps/build_source.py"),
        **({source.filename: source} if source else {}),
    }


def compile_notice(build: SourceBuild) -> str | None:
    """Return the message that warns of a long CUDA compilation, or None if the build has no CUDA code."""
    if not build.architectures or build.name == UNNAMED:
        return None
    capabilities = ", ".join(build.architectures)
    text = f"Compiling {build.name} for capability {capabilities}. This can take from a minute to hours"
    if len(build.architectures) > 2:
        text += ", and is several times faster if you name one GPU with --card"
    return f"{text}. The result is cached."
