"""A job of a CI pipeline, which builds some of the images in an image list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PipelineJob:
    name: str
    images: tuple[str, ...]
    gpu_images: tuple[str, ...]
    """The images of this job that are verified again on a runner with a GPU."""
