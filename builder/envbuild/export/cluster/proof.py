"""Runs envbuild's checks inside a job on a cluster."""

import secrets
from dataclasses import dataclass, replace

from envbuild.checks.command import NO_COMMAND, check_command
from envbuild.checks.gpus import usable_gpus
from envbuild.checks.image import is_gpu_image
from envbuild.checks.inventory import take_inventory
from envbuild.checks.levels import report_without_gpu
from envbuild.checks.libraries import check_driver_stub
from envbuild.checks.suite import check_on_gpu, check_without_gpu
from envbuild.checks.target import Target, open_node
from envbuild.export.cluster.channel import agent_command
from envbuild.export.cluster.job import ClusterJob, JobImage
from envbuild.export.cluster.kubernetes import Kubernetes
from envbuild.export.cluster.slurm import Slurm
from envbuild.matrix import Matrix
from envbuild.model.lock import Lock
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report
from envbuild.util.reporter import Reporter

_APPTAINERS_OWN = "/.singularity.d/"
_OTHER_NODE = "Request a node with a GPU that the image supports, or make an image for this node's GPU with --card."
_NO_DRIVER = "Check that the node has NVIDIA's driver, and on Kubernetes that the pod has NVIDIA's runtime class."


@dataclass(frozen=True)
class Proof:
    """The report of the checks that ran on a cluster, with the job and the node where they ran."""

    report: Report
    job: str
    node: str
    lock: Lock | None
    """The lock that the checks found in the image, if any."""


def prove(
    cluster: Slurm | Kubernetes,
    source: JobImage,
    *,
    gpus: int,
    interpreter: str | None,
    matrix: Matrix,
    require_gpu: bool,
    card: Gpu | None,
    reporter: Reporter,
) -> Proof:
    """Verify an environment on a cluster node. The environment is started in the same way as in an exported job."""
    job = ClusterJob(f"envbuild-verify-{secrets.token_hex(5)}", source, gpus, agent_command(interpreter))
    with cluster.start(job, reporter) as started:
        reporter.note(f"Job {started.job} runs on {started.node}.")
        target = open_node(source.location, started.channel, interpreter)
        report, lock = verify_node(
            target,
            job,
            with_lock=interpreter is None,
            matrix=matrix,
            require_gpu=require_gpu,
            card=card,
            reporter=reporter,
        )
    return Proof(report, started.job, started.node, lock)


def verify_node(
    target: Target,
    job: ClusterJob,
    *,
    with_lock: bool,
    matrix: Matrix,
    require_gpu: bool,
    card: Gpu | None,
    reporter: Reporter,
) -> tuple[Report, Lock | None]:
    """Run the checks on a node, and return the report and the image's lock.

    The checks are the same as for a local image, but they all run in one container, which has the GPU from the start.
    """
    inventory = take_inventory(target, with_lock=with_lock)
    available, incompatibility = usable_gpus(Machine(inventory.gpus if job.gpus else ()), inventory.lock, matrix)
    source = job.source
    has_command = source.code_directory and source.command
    results = check_without_gpu(
        target,
        inventory,
        available,
        matrix=matrix,
        requested_gpu=card,
        require_gpu=require_gpu,
        reporter=reporter,
        command=check_command(target, source.command, source.variables) if has_command else NO_COMMAND,
        in_image=job.source.kind != "directory",
        is_gpu_image=is_gpu_image(job.source.variables),
    )
    is_mounted = inventory.driver and inventory.driver.path.startswith(_APPTAINERS_OWN)
    if job.gpus or is_mounted:  # then the driver library comes from the node, and is not a stray copy
        stub = check_driver_stub(inventory, in_image=False)
        results = replace(results, checks=tuple(stub if check.name == stub.name else check for check in results.checks))

    if not job.gpus:  # any GPU that the job can see belongs to another job
        report = report_without_gpu(results, "the job asked for none")
    elif incompatibility:
        report = report_without_gpu(results, incompatibility, fix=_OTHER_NODE)
    elif not inventory.driver:
        report = report_without_gpu(results, "the job was given a GPU, but has no libcuda.so.1", fix=_NO_DRIVER)
    else:
        report = check_on_gpu(results, target, inventory, reporter)
    return report, inventory.lock
