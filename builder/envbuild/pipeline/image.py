"""The result of the build stage, and the settings that control how it is obtained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from envbuild.errors import BadInput, NetworkError
from envbuild.image.registry.address import RegistryAddress
from envbuild.model import labels
from envbuild.model.environment import Environment
from envbuild.model.lock import Lock, Repair
from envbuild.model.report import Report
from envbuild.pipeline.packing import NO_ARCHIVES, Archives
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Planned, Resolution, check_buildable
from envbuild.runtime.engine import images
from envbuild.services import Services

if TYPE_CHECKING:
    from envbuild.pipeline.publish.push import Published

ImageSource = Literal["built", "pulled", "local"]


@dataclass(frozen=True, kw_only=True)
class Image:
    """An image in the container engine, with what envbuild knows about it."""

    name: str
    """The reference to give to `docker run`, such as `envbuild:tf2.9.3-cuda11.2-py3.10`."""
    id: str
    """The engine's ID for the image. Unlike the name, it never moves to another image."""
    source: ImageSource
    """Whether the image was just built, was just pulled, or was in the engine already."""
    environment: Environment
    labels: Mapping[str, str] = field(repr=False)
    report: Report = field(default=Report("unverified"), repr=False)
    """The result of the checks. Its level is `unverified` if they have not run."""
    warnings: tuple[str, ...] = ()
    """Problems with the plan, or that came up while the image was obtained."""
    repairs: tuple[Repair, ...] = ()
    """The changes that `make` has just made to the lock so that the packages work."""
    published: "Published | None" = None
    """The image's digest and references in the registry, if it has just been pushed."""
    resolution: Resolution | None = field(default=None, repr=False)
    """What the image was made for. None if it was opened by name."""
    directory: Path = field(repr=False)
    """The directory that the image was requested from. Each project has its own cache of compiled GPU code."""
    built_from: Lock | None = field(default=None, repr=False)
    """The lock of an image that has just been built."""
    archives: Archives = field(default=NO_ARCHIVES, repr=False)
    services: Services = field(repr=False)

    @cached_property
    def size(self) -> int:
        """The unpacked size in bytes."""
        with self.services:
            return images.size(self.services.engine, self.id)

    @property
    def has_project_files(self) -> bool:
        """Whether the project's files were copied into the image, so that it needs no mount."""
        return self.labels.get(labels.CARRIES) == "files"


def inspect_image(image_id: str, source: ImageSource, query: ImageQuery) -> Image:
    """Describe an image that was obtained for a query. Its name is its ID until it is tagged."""
    image_labels = images.labels_of(images.inspect(query.services.engine, image_id))
    environment, labelled = query.resolution.environment, labels.environment_in(image_labels)
    return Image(
        name=image_id,
        id=image_id,
        source=source,
        environment=labelled if labelled and labelled.name != environment.name else environment,  # for a substitute
        labels=image_labels,
        resolution=query.resolution,
        directory=query.resolution.project.options.directory,
        archives=query.archives,
        services=query.services,
    )


@dataclass(frozen=True, kw_only=True)
class MakeSettings:
    """How to obtain, check and publish an image. None of these settings changes what is asked for."""

    tag: str | None = None
    rebuild: bool = False
    repair: bool = False
    """Whether the project's existing lock may be changed if a package fails. A new lock may always be changed."""
    verify: bool = True
    reuse_report: bool = False
    """Whether an earlier passing report from this machine replaces running the checks again."""
    require_gpu: bool = False
    gpus: str | None = None
    """The GPUs that verification may use, in the syntax of `run --gpus`."""
    editable: bool = False
    """Whether the image is only for `run`, which imports the Python files of local packages from the checkout."""
    registry: RegistryAddress | None = None
    pull_only: bool = False
    exact: bool = False
    """Whether to reject published images with other releases than the planned ones."""
    push: bool = False
    hold: bool = False
    """Whether a pushed image stays a candidate until `envbuild ci promote` tags it."""

    def check(self, *, offline: bool) -> None:
        """Raise BadInput if the settings are invalid or contradict each other."""
        if self.tag is not None:
            images.check_reference(self.tag)
        if self.require_gpu and not self.verify:
            raise BadInput("--require-gpu is a check, and --no-verify skips the checks. Leave one of them out.")
        if self.push and not self.verify:
            raise BadInput("Only a verified image is pushed. Leave out --no-verify or --push.")
        if self.repair and not self.verify:
            raise BadInput("--repair acts on what the checks find. Leave out --no-verify or --repair.")
        if self.repair and offline:
            raise BadInput("--repair locks again, which needs the network. Leave out --offline or --repair.")
        if self.push and offline:
            raise BadInput("--push needs the network. Leave out --offline, or use `envbuild push` afterwards.")
        if self.hold and not self.push:
            raise BadInput("--hold keeps a pushed image as a candidate. Add --push.")

    def check_for(self, resolution: Resolution) -> None:
        """Raise now the errors that would otherwise appear only after a long build."""
        if self.require_gpu and not resolution.environment.gpu:
            raise BadInput("--require-gpu cannot be met by a CPU image. Add --gpu to the request.")
        self.check(offline=resolution.project.services.offline)
        if not isinstance(resolution, Planned):
            return
        if self.pull_only and resolution.project.application:
            raise BadInput(
                "An image with `copy`, `command` or `env` can only be found by its lock. Run `envbuild pull` in the "
                "project, or give --lock."
            )
        if self.push and resolution.urls.errors:
            raise NetworkError(
                f"{resolution.urls.errors[0]}\nNothing is pushed, since the image could hold an outdated commit or "
                "file. Try again, or pin the package to a commit or a sha256."
            )
        check_buildable(resolution.plan)
