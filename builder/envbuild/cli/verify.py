"""The `envbuild verify` command."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.checks.junit import JUNIT_FILE, junit_xml
from envbuild.checks.target_spec import TargetSpec
from envbuild.cli.cluster_options import ClusterOptions, JobOptions
from envbuild.cli.options import MatrixOption, with_options
from envbuild.cli.output import JsonOption, print_json, print_warning
from envbuild.cli.progress import open_services
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.cli.trailing import KeepsTrailing, trailing_words
from envbuild.errors import VERIFICATION_FAILED, BadInput, RegistryError
from envbuild.export.cluster.gateway import Gateway
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import find_gpu
from envbuild.model.machine import Gpu
from envbuild.util.files import check_replaceable, replace_file


class VerifyParser(KeepsTrailing):
    uses, usage = frozenset({"--slurm", "--kubernetes"}), "[-- OPTIONS FOR SRUN OR KUBECTL...]"


@with_options
def verify(
    context: typer.Context,
    cluster: ClusterOptions,
    job: JobOptions,
    image: Annotated[
        str | None,
        typer.Argument(help="A local image, built by envbuild or not. For a cluster, a published one or a .sif file."),
    ] = None,
    interpreter: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="A Python interpreter or environment: on this machine, inside IMAGE, or on the --ssh host.",
        ),
    ] = None,
    ssh: Annotated[
        str | None, typer.Option(metavar="HOST", help="A machine or a login node, as [USER@]HOST[:PORT].")
    ] = None,
    ssh_config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="The ssh configuration. Default: ~/.ssh/config."
        ),
    ] = None,
    card: Annotated[
        str | None,
        typer.Option(
            help="A GPU that the environment must support: a name, a compute capability or a cloud instance type."
        ),
    ] = None,
    require_gpu: Annotated[bool, typer.Option("--require-gpu", help="Fail unless training ran on a GPU.")] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the checks as JUnit XML.")
    ] = None,
    matrix_file: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    subject = None
    if not (cluster.slurm or cluster.kubernetes):
        if cluster != ClusterOptions() or job != JobOptions():
            raise BadInput("The options under `On a cluster` in --help need --slurm or --kubernetes.")
        subject = TargetSpec(image, interpreter, ssh, ssh_config)
    with open_services() as services:
        services.use_matrix(matrix_file)
        gpu = _required_gpu(services.matrix, card)
        if junit:
            check_replaceable(junit, JUNIT_FILE)
            # Empty the file now, so that a bad path fails early and an earlier run's results cannot remain.
            replace_file(junit, b"")
            if not subject and junit.is_file() and not junit.is_symlink():
                junit.unlink()  # an extra file would change the hash that identifies the project's image
        if subject:
            report = subject.verify(
                matrix=services.matrix,
                require_gpu=require_gpu,
                directory=Path(),
                requested_gpu=gpu,
                reporter=services.reporter,
            )
            about: dict[str, object] = {"image": image, "source": "local", "target": subject.name}
        else:
            from envbuild.cli.verify_cluster import verify_on_cluster  # slow to load

            report, about = verify_on_cluster(
                image,
                interpreter,
                Gateway(ssh, ssh_config),
                cluster,
                job,
                services,
                passed_on=trailing_words(context),
                require_gpu=require_gpu,
                card=gpu,
            )
    if junit:
        replace_file(junit, junit_xml(report, str(about["target"])))
    if as_json:
        print_json({**about, **report_json(report)})
        print_advice(report)
    else:
        print_report(report)
    if report.level == "failed":
        raise typer.Exit(VERIFICATION_FAILED)
    if cluster.push and not about["pushed"]:
        raise typer.Exit(RegistryError.exit_status)


def _required_gpu(matrix: Matrix, typed: str | None) -> Gpu | None:
    if typed is None or typed.strip().lower() == "any":
        return None
    gpu, warnings = find_gpu(matrix, typed)
    for warning in warnings:
        print_warning(warning)
    return gpu
