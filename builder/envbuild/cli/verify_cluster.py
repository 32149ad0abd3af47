"""`envbuild verify --slurm` and `--kubernetes`."""

from pathlib import Path

from envbuild.cli.cluster_options import ClusterOptions, JobOptions
from envbuild.cli.options import LockOptions
from envbuild.cli.prepare import prepare_resolution
from envbuild.errors import BadInput, RegistryError
from envbuild.export.cluster import published
from envbuild.export.cluster.gateway import Gateway
from envbuild.export.cluster.job import JobImage, gpus_for
from envbuild.export.cluster.kubernetes import Kubernetes
from envbuild.export.cluster.manifest import PodOptions
from envbuild.export.cluster.proof import Proof, prove
from envbuild.export.cluster.slurm import Slurm
from envbuild.model.machine import Gpu
from envbuild.model.options import Options
from envbuild.model.platform import LINUX_AMD64
from envbuild.model.report import Report
from envbuild.pipeline.registry import required_registry
from envbuild.project.readers.project_file import find_project
from envbuild.services import Services
from envbuild.util.redact import redact
from envbuild.util.reporter import Reporter
from envbuild.util.text import read_text

_MINUTES_TO_WAIT = 12 * 60


def verify_on_cluster(
    image: str | None,
    interpreter: str | None,
    gateway: Gateway,
    options: ClusterOptions,
    job: JobOptions,
    services: Services,
    *,
    passed_on: tuple[str, ...],
    require_gpu: bool,
    card: Gpu | None,
) -> tuple[Report, dict[str, object]]:
    """Run the checks on a cluster, and return the report and the extra fields for `--json`."""
    if "" in (image, interpreter, gateway.ssh):
        raise BadInput(
            "The image, interpreter or host is empty. If the value comes from a shell variable, check that it is set."
        )
    cluster = _cluster(gateway, options, job, passed_on, services)
    is_path = image.endswith(".sif") if image else bool(interpreter)
    if is_path and options.kubernetes:
        raise BadInput("Kubernetes runs only images from a registry. Name one, or use --slurm.")
    if options.push and (is_path or interpreter):
        raise BadInput(
            "--push works only when verifying a published image, without --interpreter. Name such an image, or leave "
            "--push out."
        )
    gateway.check_has(cluster.program)

    found = None
    if is_path:
        source = JobImage("sif", image) if image else JobImage("directory", str(interpreter))
    else:
        found = published.by_name(image, LINUX_AMD64) if image else _of_project(job.registry, services)
        source = found.source
        if options.push:
            found.check_takes_reports()

    proof = prove(
        cluster,
        source,
        gpus=gpus_for(source, job.gpus),
        interpreter=interpreter,
        matrix=services.matrix,
        require_gpu=require_gpu,
        card=card,
        reporter=services.reporter,
    )
    return proof.report, {
        "image": None if source.kind == "directory" else source.location,
        "source": cluster.name,
        "target": source.location,
        "job": proof.job,
        "node": proof.node,
        "pushed": bool(found and options.push and _push(proof, found, services.reporter)),
    }


def _push(proof: Proof, found: published.PublishedImage, reporter: Reporter) -> bool:
    """Attach the report to the image, and return whether that worked.

    A failure is only a warning, so that the user still sees the report after a long wait.
    """
    if not proof.report.passed:
        reporter.note("The report was not attached to the image, because the checks did not pass.")
        return False
    try:
        found.add_report(proof.report, proof.lock)
    except RegistryError as error:
        reporter.warn(f"The report was not added. {redact(error.message)}")
        return False
    reporter.note(f"Added the report to {found.source.location}.")
    return True


def _cluster(
    gateway: Gateway, options: ClusterOptions, job: JobOptions, passed_on: tuple[str, ...], services: Services
) -> Slurm | Kubernetes:
    if options.slurm and options.kubernetes:
        raise BadInput("Give --slurm or --kubernetes, not both.")
    if passed_on and not passed_on[0].startswith("-"):
        raise BadInput(
            "Only options for srun or kubectl, such as --partition, may follow `--`. Put the image before `--`."
        )
    minutes, pod = options.wait or _MINUTES_TO_WAIT, PodOptions(job.pull_secret, job.any_node)
    if options.kubernetes:
        patch = read_text(options.patch) if options.patch else None
        return Kubernetes(gateway, passed_on, minutes, pod, patch, services.matrix)
    if options.patch or pod != PodOptions():
        raise BadInput("--patch, --pull-secret and --any-node are for --kubernetes. srun's options go after `--`.")
    return Slurm(gateway, passed_on, minutes)


def _of_project(registry: str | None, services: Services) -> published.PublishedImage:
    if not find_project(Path()):
        raise BadInput(
            "There is no envbuild.yaml here. Name a published image, a .sif file or an environment.",
            ["envbuild verify --slurm REPOSITORY:TAG", "envbuild verify --slurm --interpreter DIRECTORY"],
        )
    resolution = prepare_resolution(Options(), LockOptions(locked=True), services, use_local_gpus=False, quiet=True)
    address = required_registry(registry, services, resolution.project)
    return published.by_resolution(resolution, address, made_by="envbuild make")
