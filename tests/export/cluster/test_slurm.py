"""A real Slurm: batch scripts, the queue, and what is left when verification is cut short."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import locks
import pytest
from daemons import read_until, ssh_server, wait_for
from jobs import AWKWARD
from slurm_cluster import slurm_cluster

from envbuild.image.render.prefix import installation
from envbuild.pipeline.prefix.directory import replacing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def slurm():
    with slurm_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def over_ssh(slurm, tmp_path_factory):
    with ssh_server(tmp_path_factory.mktemp("ssh"), **slurm.env) as config:
        yield "--ssh", "box", "--ssh-config", config


@pytest.fixture
def hanging(tmp_path):
    """An environment whose JAX never finishes importing, and says so with a file."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory := tmp_path / "env"], check=True)
    for name in ("jax", "jaxlib"):
        source = f"import time; open({str(directory / 'importing')!r}, 'w'); time.sleep(900)"
        (next(directory.glob("lib/*/site-packages")) / f"{name}.py").write_text(source)
    return directory


def test_a_batch_script_activates_a_directory_and_keeps_its_words(envbuild, slurm, project, tmp_path):
    with replacing(directory := tmp_path / "env"):
        (directory / "bin").mkdir()
        for name, text in installation(locks.GPU, directory).files.items():
            (directory / name).write_text(text)
    show = "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ)], open('said', 'w'))"
    result = envbuild("export", "slurm", "--prefix", directory, "--", sys.executable, "-c", show, *AWKWARD, cwd=project)
    assert result.returncode == 0, result.stderr

    assert slurm.run("sbatch", "job.sbatch", cwd=project, env={"PYTHONPATH": "/a/module"}).returncode == 0
    wait_for(lambda: not slurm.jobs())
    words, variables = json.loads((project / "said").read_text())
    assert words == list(AWKWARD)
    assert variables["ENVBUILD_PREFIX"] == str(directory)
    assert (variables["SLURM_JOB_NAME"], variables["SLURM_JOB_GPUS"]) == ("tf2-9-3-cuda11-2-py3-10", "0")
    assert "PYTHONPATH" not in variables


@pytest.mark.parametrize("location", ["queue", "node"])
@pytest.mark.parametrize("how", ["SIGINT", "SIGHUP", "SIGKILL", "ssh"])
def test_no_job_outlasts_envbuild_or_its_connection(start, slurm, over_ssh, hanging, location, how):
    line = ["verify", "--slurm", "--interpreter", hanging, *(over_ssh if how == "ssh" else ())]
    partition = "closed" if location == "queue" else "open"
    process = start(*line, "--", "-p", partition, "--mem-per-cpu=1G", env=slurm.env, stderr=subprocess.PIPE)
    if location == "queue":
        read_until(process, "waits in the queue: PartitionDown")
    else:
        read_until(process, "Training with jax")
        wait_for((hanging / "importing").exists)
    (job,) = slurm.jobs()

    if how == "ssh":
        ssh = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]
        os.kill(int(ssh), signal.SIGKILL)
    else:
        process.send_signal(getattr(signal, how))
    said = process.stderr.read()
    assert process.wait() == {"ssh": 4, "SIGKILL": -9}.get(how, 130), said
    assert "Traceback" not in said
    wait_for(lambda: job not in slurm.jobs(), seconds=100)  # sooner than an agent would leave by itself


def test_slurms_refusal_is_passed_on(envbuild, slurm):
    result = envbuild("verify", "--slurm", "--interpreter", sys.prefix, "--json", "--", "-p", "nope", env=slurm.env)
    assert (result.returncode, result.json["error"]["code"]) == (4, "cluster")
    assert "nvalid partition" in result.json["error"]["message"]


def test_a_failed_check_gives_the_usual_report_and_ends_the_job(envbuild, slurm, hanging):
    next(hanging.glob("lib/*/site-packages/jax.py")).write_text("raise ImportError('it is broken')")
    result = envbuild("verify", "--slurm", "--interpreter", hanging, "--json", env=slurm.env)
    assert (result.returncode, result.json["level"], result.json["node"]) == (5, "failed", "node1")
    assert "it is broken" in result.stdout
    wait_for(lambda: not slurm.jobs())
    assert slurm.jobs("--states=all")[result.json["job"]] == "COMPLETED"


def test_inside_the_users_own_job_it_is_a_step_and_leaves_that_job(slurm, hanging):
    next(hanging.glob("lib/*/site-packages/jax.py")).write_text("raise ImportError")
    script = '"$0" verify --slurm --interpreter "$1" >&2; echo $? $(squeue --noheader --format=%T)'
    done = slurm.run("salloc", "--mem=1G", "sh", "-c", script, Path(sys.executable).with_name("envbuild"), hanging)
    assert done.stdout.split() == ["5", "RUNNING"], done.stderr
