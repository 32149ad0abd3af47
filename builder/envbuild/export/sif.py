"""Converting an image in the engine to an Apptainer .sif file."""

import shutil
import tempfile
from pathlib import Path

import docker

from envbuild.errors import BadInput, BuildFailed, DiskFull
from envbuild.image.build.disk import check_room
from envbuild.image.render.export import ApplicationSettings, apptainer
from envbuild.model import labels
from envbuild.model.environment import Environment
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import engine_errors
from envbuild.runtime.engine.container import image_variables
from envbuild.services import Services
from envbuild.util import process

_LINES_SHOWN = 10


def find_apptainer() -> str:
    if not (program := shutil.which("apptainer") or shutil.which("singularity")):
        raise BadInput(
            "A .sif file is made by the `apptainer` command, and there is none here. Install it (conda-forge has it), "
            "or write a definition with `envbuild export apptainer` and build that where Apptainer is."
        )
    return program


def write_sif(image: str, environment: Environment, path: Path, services: Services) -> None:
    """Write a .sif file atomically. The image passes through a `docker save` archive, which works with every engine."""
    engine, reporter = services.engine, services.reporter
    program = find_apptainer()
    # Space is needed for the archive, Apptainer's copy of it, and the unpacked files.
    check_room([(path.parent, 3 * images.size(engine, image))])
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent.absolute()) as directory:
        with (
            reporter.step("Save the image"),
            engine_errors("saving the image"),
            Path(directory, "image.tar").open("wb") as file,
        ):
            file.writelines(engine.get_image(image))
        origin = "Made by `envbuild export sif`."
        definition = apptainer(environment, "docker-archive", "image.tar", origin, _carried(engine, image))
        Path(directory, "image.def").write_text(definition, encoding="utf-8")
        with reporter.step(f"Build {path.name}"):
            result = process.run(
                [program, "build", "--disable-cache", "image.sif", "image.def"],
                cwd=directory,
                # /tmp is often too small for an image.
                env={"APPTAINER_TMPDIR": directory, "SINGULARITY_TMPDIR": directory, **services.env},
            )
        if result.returncode:
            output = "\n".join(result.stderr.splitlines()[-_LINES_SHOWN:])
            kind = DiskFull if "no space left on device" in output.lower() else BuildFailed
            raise kind(f"`{Path(program).name} build` ended with status {result.returncode}.\n{output}")
        Path(directory, "image.sif").replace(path)


def _carried(engine: docker.APIClient, image: str) -> ApplicationSettings | None:
    details = images.inspect(engine, image)
    if not (carries := images.labels_of(details).get(labels.CARRIES)):
        return None
    return ApplicationSettings(details["Config"]["Cmd"], image_variables(engine, image), has_files=carries == "files")
