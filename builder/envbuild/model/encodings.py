"""The stored encodings of locks and lock specs, from which digests and image names are computed.

Every key is written out explicitly, so that renaming or reordering a field in the code cannot change a digest or a
name. For the same reason, a new field must be encoded only when it is not empty. tests/released pins the results.
"""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

import msgspec

from envbuild.model.environment import Environment, GpuSupport
from envbuild.model.lock_spec import LocalPackage, LockSpec, UserPackages
from envbuild.model.names import name_in

if TYPE_CHECKING:
    from envbuild.model.lock import BaseImage, Lock, LockedFile, SourceBuild

FORMAT = 2
"""The lock format that this version of envbuild writes."""

Fields = dict[str, Any]

_ONE_ITEM_PER_LINE = ("inputs", "repairs", "replacements", "builds")


def encode_lock(lock: Lock) -> Fields:
    """Return the JSON document of a lock file. `lock_schema` describes the same document for reading."""
    if_not_empty = {
        "inputs": lock.inputs,
        "required": lock.required,
        "optional": lock.optional,
        "as_of": lock.as_of and lock.as_of.isoformat(),
        "repairs": [{"package": item.package, "kind": item.kind, "value": item.value} for item in lock.repairs],
        "replacements": [{"name": item.name, "version": item.version, "by": item.by} for item in lock.replacements],
        "architectures": lock.architectures,
        "builds": [_encode_build(build) for build in lock.builds],
        "base": lock.base and _encode_base(lock.base),
    }
    return {
        "format": FORMAT,
        "environment": encode_environment(lock.environment),  # a lock under another name is recognised by this start
        "platform": lock.environment.platform.oci,
        "written_by": lock.written_by,
        "spec_digest": lock.spec_digest,
        **{key: value for key, value in if_not_empty.items() if value},
        "snapshots": lock.snapshots,
        "layers": {layer: [_encode_file(file) for file in files] for layer, files in lock.layers.items()},
    }


def format_document(document: Fields) -> str:
    """Return the document of a lock as JSON text, with each package, input and setting on a line of its own."""

    def format_value(key: str, value: Any) -> str:
        if key == "environment":
            return _block("{}", (f'"{name}": {json.dumps(item)}' for name, item in value.items()), depth=1)
        if key == "layers":
            layers = (f'"{name}": {_block("[]", map(json.dumps, files), depth=2)}' for name, files in value.items())
            return _block("{}", layers, depth=1)
        return _block("[]", map(json.dumps, value), depth=1) if key in _ONE_ITEM_PER_LINE else json.dumps(value)

    return _block("{}", (f'"{key}": {format_value(key, value)}' for key, value in document.items()), depth=0) + "\n"


def _block(brackets: str, lines: Iterable[str], *, depth: int) -> str:
    indent = "  " * depth
    return brackets[0] + ",".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent}{brackets[1]}"


def _encode_build(build: SourceBuild) -> Fields:
    fields = {
        "name": build.name,
        "directory": build.directory,
        "architectures": build.architectures,
        "variables": build.variables,
        "compiler": build.compiler,
    }
    return {key: value for key, value in fields.items() if value} | {"tools": build.tools}


def _encode_file(file: LockedFile) -> Fields:
    fields = {
        "name": file.name,
        "version": file.version,
        "source": file.source,
        "path": file.path,
        "size": file.size,
        "sha256": file.sha256,
        "take": file.take,
        "url": file.url,
        "subdirectory": file.subdirectory,
        "revision": file.revision,
        "snapshot": file.snapshot,
    }
    return {key: value for key, value in fields.items() if value not in ((), None)}


def _encode_base(base: BaseImage) -> Fields:
    return {"name": base.name, "digest": base.digest, "paths": base.paths}


def encode_environment(environment: Environment) -> Fields:
    return {
        "name": environment.name,
        "frameworks": [
            {"name": framework.name, "version": framework.version, "backend": framework.backend}
            for framework in environment.frameworks
        ],
        "python": environment.python,
        "gpu": _encode_gpu(environment.gpu) if environment.gpu else None,
        "variables": environment.variables,
    }


def encode_lock_spec(lock_spec: LockSpec) -> bytes:
    """Encode a lock spec for its digest. Source releases are omitted, because they describe PyPI, not the request."""
    installers, packages = lock_spec.installers, lock_spec.user_packages
    fields = {
        "environment": encode_environment(lock_spec.environment),
        "requirements": lock_spec.requirements,
        "as_of": lock_spec.as_of,
        "installers": {
            "micromamba": installers.micromamba,
            "uv": installers.uv,
            "build_requirements": installers.build_requirements,
        },
        "constraints": lock_spec.constraints,
        "undated": lock_spec.undated,
        "pytorch_build": lock_spec.pytorch_build,
        "cuda_parts": [
            {"source": part.source, "name": part.name, "version": part.version, "take": part.take}
            for part in lock_spec.cuda_parts
        ],
        "conda": lock_spec.conda,
        "debian": lock_spec.debian,
        "extras": {
            **_encode_user_packages(packages),
            "first_indexes": packages.first_indexes,
            "package_indexes": packages.package_indexes,
            "own_needs": [
                encode_local_package(local, set(map(name_in, packages.packages))) for local in packages.local_packages
            ],
        },
        "base": lock_spec.base,
        "package_rules": lock_spec.package_rules,
    }
    return msgspec.json.encode(_without_empty(fields), order="sorted")


def encode_local_package(package: LocalPackage, listed: Container[str | None]) -> tuple[str, ...]:
    """Encode the facts about a local package that affect a lock. An import in setup.py counts only if `listed`."""
    needs = package.needs
    return (
        package.name,
        package.directory,
        needs.language,
        *needs.requires,
        *(name for name in needs.imports if name in listed),
    )


def encode_additions(
    packages: UserPackages, base: str | None, as_of: date | None, options: Mapping[str, object]
) -> bytes:
    """Encode what a request adds to its frameworks, for the checksum at the end of an image's name."""
    fields = [_encode_user_packages(packages), base, as_of]
    return msgspec.json.encode([*fields, options] if options else fields)


def _encode_gpu(gpu: GpuSupport) -> Fields:
    return {
        "cuda": gpu.cuda,
        "cudnn": gpu.cudnn,
        "driver": gpu.driver,
        "driver_cuda": gpu.driver_cuda,
        "native": gpu.native,
        "jit": gpu.jit,
    }


def _encode_user_packages(packages: UserPackages) -> Fields:
    if_not_empty: Fields = {
        "own": [(local.name, local.directory) for local in packages.local_packages],
        "build_variables": packages.build_variables,
    }
    return {
        "packages": packages.packages,
        "constraints": packages.constraints,
        "hashes": packages.hashes,
        "indexes": packages.indexes,
        "apt": packages.apt,
        **{key: value for key, value in if_not_empty.items() if value},
    }


def _without_empty(value: object) -> object:
    if isinstance(value, dict):
        pruned = {key: _without_empty(item) for key, item in value.items()}
        return {key: item for key, item in pruned.items() if item}
    if isinstance(value, list | tuple):
        return [_without_empty(item) for item in value]
    return value
