"""A job as a Slurm batch script, and the part of it that verification shares."""

import re
import shlex

from envbuild.export.cluster.job import ClusterJob, JobImage
from envbuild.image.render import workspace
from envbuild.image.render.export import check_apptainer_takes, fill


def batch_script(job: ClusterJob, comments: list[str]) -> str:
    command = " ".join(map(_word, job.command or job.source.command))
    values = {"job": job, "comments": comments, "resources": resources(job).values(), "command": command}
    return fill("job.sbatch", values | {"launch": _launch(job)})


def launch_line(job: ClusterJob) -> str:
    """What the batch script does with its command, on one line, as a login shell of any kind can pass it on."""
    return "; ".join(line for line in _launch(job).split("\n") if not line.startswith("#"))


def resources(job: ClusterJob) -> dict[str, str]:
    """The options of srun and sbatch. --gres works under every way of selecting nodes, which --gpus does not."""
    options = {"cpus": f"--cpus-per-task={job.cpus}", "memory": f"--mem={job.memory_gib}G"}
    return options | {"gpus": f"--gres=gpu:{job.gpus}"} if job.gpus else options


def _launch(job: ClusterJob) -> str:
    source, environment = job.source, job.source.environment
    options = ["--no-eval"]  # or it would expand the variables that it is given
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
        location = f"./{location}"  # so that it is no option, and names no transport
    values = {"kind": source.kind, "place": _word(location), "options": " ".join(map(_word, options))}
    return fill("launch.sh", values | {"variables": variables, "restated": _restated(source)}).rstrip()


def _restated(source: JobImage) -> dict[str, str]:
    """Those of the project's variables that Apptainer would change, as it has a shell read an image's."""
    if not source.environment:
        return {}
    check_apptainer_takes(source.variables)
    return {
        name: _word(value)
        for name, value in source.variables.items()
        if re.search(r'[$"\\]', value) and re.fullmatch(r"\w+", name, re.ASCII)
    }


def _word(text: str) -> str:
    """One word for bash, on one line: sbatch reads directives even inside quotes, and refuses a carriage return."""
    return re.sub(r"[\x00-\x1f\x7f]", lambda control: f"'$'\\x{ord(control[0]):02x}''", shlex.quote(text))
