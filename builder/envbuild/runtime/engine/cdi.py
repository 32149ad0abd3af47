"""Reading the Container Device Interface (CDI) files that describe NVIDIA's GPUs to Podman.

Podman silently skips a file that it cannot parse, and then reports only that the device is unresolvable.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

GPU_DEVICE = "nvidia.com/gpu"
"""The kind of device that NVIDIA's toolkit describes."""

_DIRECTORIES = ("etc/cdi", "var/run/cdi")
# From 1.19.1 NVIDIA's toolkit writes format 0.7, for the field additionalGids. Podman reads that from 5.1.
# https://github.com/NVIDIA/nvidia-container-toolkit/issues/1860
_NEW_FORMAT = (0, 7)
_PODMAN_FOR_NEW_FORMAT = (5, 1)
_OLD_FORMAT_FLAG = "no-additional-gids-for-device-nodes"


def gpu_files(root: Path = Path("/")) -> dict[str, str]:
    """Return the paths of the CDI files that describe NVIDIA's GPUs, each with the version of its format."""
    found = {}
    for file in sorted(file for directory in _DIRECTORIES for file in root.glob(f"{directory}/*")):
        with suppress(OSError):
            text = file.read_text("ascii", "replace") if file.suffix in (".yaml", ".json") else ""
            if GPU_DEVICE in text:
                version = re.search(r"""cdiVersion["']?\s*:\s*["']?v?([\d.]+)""", text)
                found[f"/{file.relative_to(root).as_posix()}"] = version[1] if version else ""
    return found


def too_new(files: Mapping[str, str], podman: str) -> list[str]:
    """Return the CDI files if all of them are in a format too new for this version of Podman, or an empty list."""
    if _release(podman) >= _PODMAN_FOR_NEW_FORMAT:
        return []
    return list(files) if all(_release(version) >= _NEW_FORMAT for version in files.values()) else []


def advice(files: Mapping[str, str], podman: str) -> str:
    """Return instructions for creating a CDI file that this version of Podman can read."""
    generate = "sudo nvidia-ctk cdi generate"
    # A second file would describe each GPU twice, and the first file would still not parse.
    output = f"--output={next(iter(files), '/etc/cdi/nvidia.yaml')}"
    if too_new(files, podman):
        return (
            f"Upgrade to Podman 5.1, or run `{generate} --feature-flag {_OLD_FORMAT_FLAG} {output}`. "
            f"To make the flag permanent, add NVIDIA_CTK_CDI_GENERATE_FEATURE_FLAGS={_OLD_FORMAT_FLAG} to "
            "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env."
        )
    fix = f"Install nvidia-container-toolkit, and run `{generate} {output}`, also after each driver upgrade."
    if _release(podman) < _PODMAN_FOR_NEW_FORMAT:
        fix += f" With toolkit 1.19.1 or later, Podman {podman} also needs `--feature-flag {_OLD_FORMAT_FLAG}` there."
    return fix


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))
