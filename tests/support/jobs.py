"""What the tests of jobs on clusters share."""

from planning import plan

from envbuild.export.cluster.job import ClusterJob, JobImage

PLACE = f"registry.example/team/images@sha256:{'0' * 64}"

AWKWARD = (
    *("", "two words", "it's", '"', "\\", "*", "~", "-n", "é😀", "a\r\nb", "\x1b\u2028"),
    *("$HOME", "$(HOME)", "$$", "`id`", "; exit 3", "!!"),
    *("\n#SBATCH --job-name=taken\n", "\n#PBS -N taken\n"),
    *("1e-3", "0o7", "010", "n", "on", "null", "a: b", "# c", "{d}", "---"),
)
"""Words that a shell, sbatch, YAML or Kubernetes would read as something else."""


def job_for(line, gpus=1, command=("python", "train.py"), **source):
    return ClusterJob("train", JobImage("registry", PLACE, plan(line).environment, **source), gpus, command)
