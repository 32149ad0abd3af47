"""The CycloneDX software bill of materials of a lock. The same lock always gives the same text."""

from uuid import UUID

from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentScope, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from envbuild.model import labels, lockfile
from envbuild.model.lock import BUILD_LAYERS, LayerName, Lock, LockedFile


def sbom(lock: Lock) -> str:
    environment, digest = lock.environment, lockfile.digest(lock)
    image = Component(
        type=ComponentType.CONTAINER,
        name="envbuild",
        version=environment.name,
        description=environment.description,
        bom_ref="image",
        properties=[Property(name=labels.LOCK, value=digest)],
    )
    parts = [_component(layer, file) for layer, files in lock.layers.items() for file in files]
    parts += [
        Component(type=ComponentType.LIBRARY, name=package.name, bom_ref=f"project/{package.name}")
        for package in lock.local_packages
    ]
    if base := lock.base:  # the lock does not list the base image's packages
        parts.append(Component(type=ComponentType.CONTAINER, name=base.name, version=base.digest, bom_ref="base"))
    bom = Bom(components=parts, serial_number=UUID(digest[:32], version=5))
    bom.metadata.component = image
    bom.metadata.timestamp = None  # type: ignore[assignment]
    bom.register_dependency(image, [part for part in parts if part.scope != ComponentScope.EXCLUDED])
    return JsonV1Dot6(bom).output_as_string(indent=2) + "\n"


def _component(layer: LayerName, file: LockedFile) -> Component:
    notes = {"layer": layer, "source": file.source, "file": file.filename, "taken": ",".join(file.take)}
    return Component(
        type=ComponentType.LIBRARY,
        name=file.name,
        version=file.version,
        bom_ref=f"{layer}/{file.source}/{file.name}",
        scope=ComponentScope.EXCLUDED if layer in BUILD_LAYERS else ComponentScope.REQUIRED,
        purl=_purl(file),
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=file.sha256)],
        properties=[Property(name=f"envbuild.{name}", value=value) for name, value in notes.items() if value],
    )


def _purl(file: LockedFile) -> PackageURL:
    """Return the package URL by which vulnerability scanners look up a locked file."""
    name, version = file.name, file.version
    if file.path.endswith(".deb"):
        qualifiers = {"arch": file.path.removesuffix(".deb").rpartition("_")[2]}
        if file.source.startswith("debian"):
            return PackageURL("deb", "debian", name, version, qualifiers | {"distro": "debian-12"})
        return PackageURL("deb", "nvidia", name, version, qualifiers)
    if file.source == "conda-forge":
        build = file.filename.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]
        qualifiers = {"build": build, "channel": "conda-forge", "subdir": file.path.partition("/")[0]}
        return PackageURL("conda", None, name, version, qualifiers)
    if file.source == "git":
        return PackageURL("pypi", None, name, version, {"vcs_url": f"git+{file.url}@{file.path.removesuffix('.tar')}"})
    qualifier = "repository_url" if file.source == "index" else "download_url"
    return PackageURL("pypi", None, name, version, {qualifier: file.url} if file.url else {})
