"""Choosing the container registry: from the option, or else ENVBUILD_REGISTRY, or else envbuild.yaml."""

from dataclasses import replace
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.image.registry.address import RegistryAddress, parse_address
from envbuild.model.options import PROJECT_FILES
from envbuild.pipeline.project import Project
from envbuild.project.readers.keys import nearest
from envbuild.services import Services


def chosen_registry(option: str | None, services: Services, where: Project | Path) -> RegistryAddress | None:
    """Return the configured registry, if any. `where` is the project, or a directory in which to look for one."""
    if name := option or services.env.get("ENVBUILD_REGISTRY", "").strip():
        return None if name == "none" else parse_address(name)
    configured = _in_project_file(where)
    if not configured or configured == "none":
        return None
    address = parse_address(configured)
    if address.scheme == "http" and not address.is_loopback:
        raise BadInput(
            f"envbuild.yaml would send your credentials to {address.host} without TLS. If you mean it, use --registry."
        )
    return replace(address, from_project=True)


def required_registry(option: str | None, services: Services, where: Project | Path) -> RegistryAddress:
    """Return the configured registry, or raise BadInput if there is none."""
    if not (address := chosen_registry(option, services, where)):
        raise BadInput("No registry is set, and there is no default. Give --registry REPO, or set ENVBUILD_REGISTRY.")
    if address.from_project:
        services.reporter.note(f"The registry is {address}, from envbuild.yaml.")
    return address


def _in_project_file(where: Project | Path) -> str | None:
    """Return the `registry` key of the loaded project file, or else of the nearest one."""
    loaded, directory = (where.file, where.options.directory) if isinstance(where, Project) else (None, where)
    if loaded and loaded.registry:
        return loaded.registry
    path = nearest(directory, *PROJECT_FILES)
    if not path or (loaded and loaded.path == path):
        return None
    from envbuild.project.readers.project_file import read_registry

    return read_registry(path)
