"""The bytes that stored digests are taken over.

Each key is spelled out, so that renaming or reordering a field cannot change a lock's digest, an image's name or a
layer's key. A new field joins an encoding only where it is not empty. tests/released pins them all.
"""

from collections.abc import Container, Mapping
from datetime import date

import msgspec

from envbuild.model.environment import Environment, GpuSupport
from envbuild.model.lock import BaseImage, LockedFile, name_in
from envbuild.model.lock_spec import LocalPackage, LockSpec, UserPackages

Fields = dict[str, object]


def encode_file(file: LockedFile) -> Fields:
    return {
        "name": file.name,
        "version": file.version,
        "source": file.source,
        "path": file.path,
        "size": file.size,
        "sha256": file.sha256,
        "take": file.take,
        "url": file.url,
        "subdirectory": file.subdirectory,
    }


def encode_base(base: BaseImage) -> Fields:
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
    """Encode a recipe for its digest. Source releases are left out: they describe PyPI, and not the request."""
    installers, extras = lock_spec.installers, lock_spec.user_packages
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
            **_encode_extras(extras),
            "first_indexes": extras.first_indexes,
            "package_indexes": extras.package_indexes,
            "own_needs": [
                encode_local_package(one, set(map(name_in, extras.packages))) for one in extras.local_packages
            ],
        },
        "base": lock_spec.base,
        "package_rules": lock_spec.package_rules,
    }
    return msgspec.json.encode(_without_empty(fields), order="sorted")


def encode_local_package(package: LocalPackage, listed: Container[str | None]) -> tuple[str, ...]:
    """Encode what a lock depends on. Of its setup.py's imports, only the packages that are `listed` count."""
    needs = package.needs
    return (
        package.name,
        package.directory,
        needs.language,
        *needs.requires,
        *(one for one in needs.imports if one in listed),
    )


def encode_additions(
    extras: UserPackages, base: str | None, as_of: date | None, options: Mapping[str, object]
) -> bytes:
    """Encode what a request adds to its frameworks, for the checksum that ends an image's name."""
    fields = [_encode_extras(extras), base, as_of]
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


def _encode_extras(extras: UserPackages) -> Fields:
    later: Fields = {
        "own": [(one.name, one.directory) for one in extras.local_packages],
        "build_variables": extras.build_variables,
    }
    return {
        "packages": extras.packages,
        "constraints": extras.constraints,
        "hashes": extras.hashes,
        "indexes": extras.indexes,
        "apt": extras.apt,
        **{key: value for key, value in later.items() if value},
    }


def _without_empty(value: object) -> object:
    if isinstance(value, dict):
        pruned = {key: _without_empty(item) for key, item in value.items()}
        return {key: item for key, item in pruned.items() if item}
    if isinstance(value, list | tuple):
        return [_without_empty(item) for item in value]
    return value
