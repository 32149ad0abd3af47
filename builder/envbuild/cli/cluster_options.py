"""The options of `export` and `verify` that apply to Slurm and Kubernetes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def cluster_option(flag: str, **details: Any) -> Any:
    return typer.Option(flag, rich_help_panel="On a cluster", show_default=False, **details)


@dataclass(frozen=True)
class JobOptions:
    """The options that describe a cluster job, which `export` and `verify` share."""

    gpus: Annotated[
        int | None,
        cluster_option(
            "--gpus", min=0, max=64, metavar="N", help="The number of GPUs. Default: 1, or 0 for a CPU image."
        ),
    ] = None
    registry: Annotated[
        str | None,
        cluster_option(
            "--registry",
            metavar="REPO",
            help="The repository that the image was pushed to. Default: $ENVBUILD_REGISTRY.",
        ),
    ] = None
    pull_secret: Annotated[
        str | None,
        cluster_option("--pull-secret", metavar="NAME", help="Kubernetes: the Secret with the registry's credentials."),
    ] = None
    any_node: Annotated[
        bool, cluster_option("--any-node", help="Kubernetes: do not choose nodes by NVIDIA's labels.")
    ] = False


@dataclass(frozen=True)
class ClusterOptions:
    """The options of `verify` that run the checks on a cluster."""

    slurm: Annotated[bool, cluster_option("--slurm", help="Run the checks on a node, through your srun.")] = False
    kubernetes: Annotated[
        bool, cluster_option("--kubernetes", help="Run the checks in a pod, through your kubectl.")
    ] = False
    push: Annotated[
        bool, cluster_option("--push", help="If the checks pass, attach the report to the published image.")
    ] = False
    wait: Annotated[
        int | None,
        cluster_option(
            "--wait",
            min=1,
            max=10**6,
            metavar="MINUTES",
            help="How long to wait for the job to start. Default: 12 hours.",
        ),
    ] = None
    patch: Annotated[
        Path | None,
        cluster_option(
            "--patch",
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Kubernetes: a file with changes to the Job, as for `kubectl patch`.",
        ),
    ] = None
