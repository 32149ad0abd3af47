"""`envbuild export kubernetes` and `envbuild export slurm`."""

from pathlib import Path

import typer

from envbuild.cli.cluster_options import JobOptions
from envbuild.cli.options import LockOptions
from envbuild.cli.output import indented, print_json, print_warning, shell_line
from envbuild.cli.plan import resolution_document
from envbuild.cli.prepare import prepare_resolution
from envbuild.errors import BadInput
from envbuild.export.cluster import published
from envbuild.export.cluster.batch_script import batch_script
from envbuild.export.cluster.job import ClusterJob, JobImage, check_command, gpus_for, job_name
from envbuild.export.cluster.manifest import PodOptions, manifest, manifest_text
from envbuild.export.files import Kind, usual_path
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_needed
from envbuild.matrix.gpus import describe
from envbuild.model.application import WORKDIR, Application
from envbuild.model.environment import Environment
from envbuild.model.options import Options
from envbuild.model.platform import LINUX_AMD64
from envbuild.pipeline.prefix.directory import installed_lock
from envbuild.pipeline.publish.layout import level_of
from envbuild.pipeline.registry import required_registry
from envbuild.pipeline.resolution import Resolution
from envbuild.project.files.kinds import JOB_MARK
from envbuild.services import Services
from envbuild.util.files import write_files


def export_job(
    kind: Kind,
    options: Options,
    locking: LockOptions,
    settings: JobOptions,
    services: Services,
    *,
    image: str | None,
    prefix: Path | None,
    command: tuple[str, ...],
    made_by: str,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    pod = PodOptions(settings.pull_secret, settings.any_node)
    is_sif = bool(image and image.endswith(".sif"))
    if kind is Kind.KUBERNETES and (prefix or is_sif):
        raise BadInput("Kubernetes runs only images from a registry. A directory or a .sif file is for `export slurm`.")
    if kind is Kind.SLURM and pod != PodOptions():
        raise BadInput("--pull-secret and --any-node are for `export kubernetes`. Leave them out.")
    has_request = bool(locking.lock) or options != Options(
        matrix=options.matrix, allowed_secrets=options.allowed_secrets
    )
    if prefix and (image or has_request):
        raise BadInput("The directory already has an environment. Give --prefix with no request and no --image.")
    if image and not is_sif and (options.copy or options.env or options.command is not None):
        raise BadInput("--copy, --command and --env cannot change a published image. Put a command after `--`.")

    services.use_matrix(options.matrix)
    resolution = None
    if has_request or is_sif or not (image or prefix):
        resolution = prepare_resolution(options, locking, services, quiet=True)
    if prefix:
        source = _directory(prefix)
    elif image and resolution and is_sif:
        source = _sif(image, resolution)
    else:
        source = _in_registry(image, resolution, settings.registry, services, made_by=made_by)
    environment = source.environment
    assert environment
    check_command(command, source, (resolution.project.options if resolution else options).allowed_secrets)
    name = resolution.project.root.resolve().name if resolution and resolution.project.file else environment.name
    job = ClusterJob(job_name(name), source, gpus_for(source, settings.gpus), command)

    path = output or usual_path(kind, environment)
    comments = _comments(environment, services.matrix)
    if kind is Kind.KUBERNETES:
        text = manifest_text(manifest(job, pod, services.matrix), comments)
        steps = [shell_line("kubectl", "create", "-f", path), f"kubectl logs -f job/{job.name}"]
        if not source.code_directory:
            print_warning(
                "The image holds none of your code. Add `copy: [.]` to envbuild.yaml, or mount it in the Job."
            )
    else:
        text, steps = batch_script(job, comments), [shell_line("sbatch", path)]
    write_files({path: text}, force=force)

    if as_json:
        about = resolution_document(resolution) if resolution else {"name": environment.name}
        location = {"image": None, "prefix": source.location} if prefix else {"image": source.location}
        print_json({**about, **location, "files": [str(path)], "next": steps})
    else:
        typer.echo(f"Wrote {path}\n\nNext:{indented(steps)}")


def _comments(environment: Environment, matrix: Matrix) -> list[str]:
    comments = [JOB_MARK, environment.description]
    if gpu := environment.gpu:
        for capabilities, by_ptx in ((gpu.native, False), (gpu.jit, True)):
            if capabilities:
                how, driver = " by PTX" if by_ptx else "", driver_needed(gpu, matrix, by_ptx=by_ptx)
                comments.append(f"Supports {describe(matrix, capabilities)}{how}, with driver {driver} or later.")
    return comments


def _sif(path: str, resolution: Resolution) -> JobImage:
    """Describe a .sif file from the request. The file may exist only on the cluster, so it is not read."""
    application = resolution.project.application or Application()
    return JobImage(
        "sif", path, resolution.environment, application.command, code_directory=WORKDIR if application.paths else None
    )


def _directory(prefix: Path) -> JobImage:
    directory = prefix.expanduser().resolve()
    if not (lock := installed_lock(directory)):
        raise BadInput(
            f"envbuild has installed nothing in {directory}. First run `envbuild make --prefix` on the cluster."
        )
    return JobImage("directory", str(directory), lock.environment)


def _in_registry(
    image: str | None, resolution: Resolution | None, registry: str | None, services: Services, *, made_by: str
) -> JobImage:
    if services.offline:
        raise BadInput(
            "The job names its image by digest, which must be looked up in the registry. Leave --offline out."
        )
    if image:
        found = published.by_name(image, LINUX_AMD64)
    else:
        assert resolution
        address = required_registry(registry, services, resolution.project)
        found = published.by_resolution(resolution, address, made_by=made_by)
    source = found.source
    if not source.environment:
        raise BadInput(
            f"envbuild did not make {source.location}, so its GPU requirements are unknown. Use `envbuild make`."
        )
    if image and resolution and not resolution.environment.has_stack_of(source.environment):
        raise BadInput(f"The image holds {source.environment.description}. Give --image with no request.")
    if level_of(found.repository, found.image) == "unverified":
        print_warning("This image has no passing report. Check it with `envbuild verify --slurm` or `--kubernetes`.")
    return source
