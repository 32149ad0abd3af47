"""Renders a job as a Slurm batch script. `verify --slurm` reuses the script's resources and launch command."""

import re
import shlex

from envbuild.export.cluster.job import ClusterJob, JobImage
from envbuild.image.render import workspace
from envbuild.image.render.export import check_apptainer_variables, fill


def batch_script(job: ClusterJob, comments: list[str]) -> str:
    command = " ".join(map(_quote, job.command or job.source.command))
    values = {"job": job, "comments": comments, "resources": resources(job).values(), "command": command}
    return fill("job.sbatch", values | {"launch": _launch(job)})


def launch_line(job: ClusterJob) -> str:
    """Return the part of the batch script that starts the command, joined into one line.

    A single line passes unchanged through a login shell of any kind.
    """
    return "; ".join(line for line in _launch(job).split("\n") if not line.startswith("#"))


def resources(job: ClusterJob) -> dict[str, str]:
    """Return the job's resource options for srun and sbatch.

    GPUs are requested with --gres, which works with every node selection plugin, unlike --gpus.
    """
    options = {"cpus": f"--cpus-per-task={job.cpus}", "memory": f"--mem={job.memory_gib}G"}
    return options | {"gpus": f"--gres=gpu:{job.gpus}"} if job.gpus else options


def _launch(job: ClusterJob) -> str:
    source, environment = job.source, job.source.environment
    options = ["--no-eval"]  # or Apptainer would expand the values of variables
    if job.gpus:
        options.append("--nv")
    if source.plain_http:
        options.append("--no-https")
    if source.code_directory:  # a site's own directory of that name would hide the code
        options += ["--no-mount", source.code_directory, "--pwd", source.code_directory]
    variables = {}
    if environment:
        variables = workspace.cache_variables(environment, "$HOME") | workspace.memory_variables(environment)

    location = source.location
    if source.kind == "registry":
        location = f"docker://{location}"
    elif not location.startswith("/"):
        location = f"./{location}"  # so that the path is not read as an option or a URI
    values = {"kind": source.kind, "place": _quote(location), "options": " ".join(map(_quote, options))}
    return fill("launch.sh", values | {"variables": variables, "restated": _variables_to_restate(source)}).rstrip()


def _variables_to_restate(source: JobImage) -> dict[str, str]:
    """Return the image's variables that must be passed again, because Apptainer would expand their values."""
    if not source.environment:
        return {}
    check_apptainer_variables(source.variables)
    return {
        name: _quote(value)
        for name, value in source.variables.items()
        if re.search(r'[$"\\]', value) and re.fullmatch(r"\w+", name, re.ASCII)
    }


def _quote(text: str) -> str:
    """Quote `text` as one bash argument on one line.

    sbatch reads directives even inside quotes, and rejects a carriage return.
    """
    return re.sub(r"[\x00-\x1f\x7f]", lambda control: f"'$'\\x{ord(control[0]):02x}''", shlex.quote(text))
