"""One runner's share of a list of images."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PipelineJob:
    name: str
    images: tuple[str, ...]
    gpu_images: tuple[str, ...]
    """Those of them that a GPU runner checks again."""
