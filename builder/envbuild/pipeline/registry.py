"""Which registry a command uses: the option's, else the variable's, else the project's."""

import os
from dataclasses import replace
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.image.registry.address import RegistryAddress, parse_address
from envbuild.pipeline.goal import Project
from envbuild.util.reporter import Reporter


def chosen_registry(option: str | None, project: Project | None = None) -> RegistryAddress | None:
    """Return the registry that is set, if any. Without `project`, that of the current directory's project counts."""
    if name := option or os.environ.get("ENVBUILD_REGISTRY", "").strip():
        return None if name == "none" else parse_address(name)

    from envbuild.project.readers.project_file import find_project, read_registry

    written = project.registry if project else None
    if not written and (path := find_project(Path())):
        written = read_registry(path)
    if not written or written == "none":
        return None
    address = parse_address(written)
    if address.scheme == "http" and not address.is_loopback:
        raise BadInput(
            f"envbuild.yaml would send your credentials to {address.host} without TLS. If you mean it, use --registry."
        )
    return replace(address, from_project=True)


def needed_registry(option: str | None, reporter: Reporter, project: Project | None = None) -> RegistryAddress:
    """Return the registry that is set, for a command that cannot do without one."""
    if not (address := chosen_registry(option, project)):
        raise BadInput("No registry is set, and there is no default. Give --registry REPO, or set ENVBUILD_REGISTRY.")
    if address.from_project:
        reporter.note(f"The registry is {address}, from envbuild.yaml.")
    return address
