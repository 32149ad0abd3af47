"""The usual checks, in a job on a cluster."""

import secrets
from dataclasses import dataclass, replace

from envbuild.checks.command import CommandFindings, check_command
from envbuild.checks.image import is_gpu_image
from envbuild.checks.inventory import check_driver_stub, take_inventory
from envbuild.checks.planned import usable_gpus
from envbuild.checks.suite import no_gpu, with_gpu, without_gpu
from envbuild.checks.target import Target, open_node
from envbuild.export.cluster.channel import agent_command
from envbuild.export.cluster.job import ClusterJob, JobImage
from envbuild.export.cluster.kubernetes import Kubernetes
from envbuild.export.cluster.slurm import Slurm
from envbuild.matrix import Matrix
from envbuild.model.expectations import Expectations
from envbuild.model.lock import Lock
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report
from envbuild.util.reporter import Reporter

_APPTAINERS_OWN = "/.singularity.d/"
_OTHER_NODE = "Ask for a node with a card that it serves, or make an image for this one with --card."
_NO_DRIVER = "Check that the node has NVIDIA's driver, and on Kubernetes that the pod has NVIDIA's runtime class."


@dataclass(frozen=True)
class Proof:
    report: Report
    job: str
    node: str
    lock: Lock | None
    """The one that was found in the image."""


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
    """Verify an environment on a node, started as an exported job would start it."""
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
    """An image is held to all that it is held to here, though its one container has the GPU from the start."""
    inventory = take_inventory(target, with_lock=with_lock)
    at_hand, misfit = usable_gpus(Machine(inventory.cards if job.gpus else ()), inventory.lock, matrix)
    source = job.source
    command = (
        check_command(target, source.command, source.variables) if source.code_directory and source.command else None
    )
    checks, imports = command or CommandFindings()
    findings = without_gpu(
        target,
        inventory,
        at_hand,
        matrix=matrix,
        card=card,
        require_gpu=require_gpu,
        reporter=reporter,
        expected=Expectations(imports=imports),
        in_image=job.source.kind != "directory",
        says_gpu=is_gpu_image(job.source.variables),
    )
    findings = replace(findings, checks=(*findings.checks, *checks))
    is_mounted = inventory.driver and inventory.driver.path.startswith(_APPTAINERS_OWN)
    if job.gpus or is_mounted:  # then a driver library is the node's, and no stray copy in the image
        stub = check_driver_stub(inventory, in_image=False)
        findings = replace(findings, checks=tuple(stub if one.name == stub.name else one for one in findings.checks))

    if not job.gpus:  # a card that it can see all the same is another job's
        report = no_gpu(findings, "the job asked for none")
    elif misfit:
        report = no_gpu(findings, misfit, fix=_OTHER_NODE)
    elif not inventory.driver:
        report = no_gpu(findings, "the job was given a GPU, but has no libcuda.so.1", fix=_NO_DRIVER)
    else:
        report = with_gpu(findings, target, inventory, reporter)
    return report, inventory.lock
