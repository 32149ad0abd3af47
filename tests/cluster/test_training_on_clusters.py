"""A real image, from a real registry, trained on a Slurm node under Apptainer and in a pod on a real kubelet."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest
from daemons import read_until, wait_for
from jobs import AWKWARD
from kubernetes_cluster import control_plane, node
from registries import Registry
from slurm_cluster import slurm_cluster

from builder.publish.layout import REPORT

pytestmark = [pytest.mark.engine, pytest.mark.network]

TRAIN = """
import json, os, sys, tensorflow as tf
weight = tf.Variable(4.0)
step = tf.train.GradientDescentOptimizer(0.25).minimize(weight * weight)
with tf.Session() as session:
    session.run(weight.initializer)
    session.run(step)
    said = {"weight": float(session.run(weight)), "words": sys.argv[1:], "user": os.getuid(), "folder": os.getcwd()}
shm = os.statvfs("/dev/shm")
print("RESULT", json.dumps(dict(said, shm=shm.f_blocks * shm.f_frsize, home=os.access(os.environ["HOME"], os.W_OK))))
"""


@pytest.fixture(scope="module")
def published(envbuild, small, tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        pushed = envbuild("push", small.image, "--registry", registry.name, env=registry.env)
        assert pushed.returncode == 0, pushed.stderr
        repository = registry.repository()
        image = repository.image(tag := small.image.partition(":")[2])
        yield SimpleNamespace(
            registry=registry,
            name=f"{registry.name}:{tag}",
            by_digest=f"{registry.name}@{image.top.digest}",
            reports=lambda: {report.digest for report in repository.attachments(image, REPORT)},
        )


@pytest.fixture(scope="class")
def slurm(tool, tmp_path_factory):
    tool("apptainer")
    folder = tmp_path_factory.mktemp("apptainer")
    # Compressing the image would take longer than all the rest, and `exec` has no option against it.
    (folder / "mksquashfs").write_text(f'#!/bin/sh\nexec {tool("mksquashfs")} "$@" -noD -noF\n')
    (folder / "mksquashfs").chmod(0o755)
    with slurm_cluster() as cluster:
        cluster.env |= {
            "APPTAINER_CACHEDIR": str(folder),
            "PATH": f"{folder}:{os.environ['PATH']}",
            "APPTAINER_USERNS": "1",  # as root it otherwise wants every capability, which a machine may withhold
        }
        yield cluster


@pytest.fixture(scope="class")
def kubectl(published):
    with control_plane() as kubernetes, node(kubernetes, published.registry):
        yield kubernetes


@pytest.fixture
def namespace(kubectl):
    return f"--namespace={kubectl.new_namespace()}"


def result_in(log):
    assert "RESULT " in log, log
    return json.loads(log.partition("RESULT ")[2].splitlines()[0])


def assert_proven(result, published, before):
    assert result.returncode == 0, result.stdout + result.stderr
    assert (result.json["level"], result.json["image"], result.json["pushed"]) == ("cpu", published.by_digest, True)
    passed = {check["name"] for check in result.json["checks"] if check["status"] == "passed"}
    assert {"versions", "tensorflow.train-cpu"} <= passed
    assert len(published.reports() - before) == 1


class TestSlurm:
    def test_an_exported_job_trains_in_the_folder_that_it_is_sent_from(self, envbuild, slurm, published, project):
        (project / "train.py").write_text(TRAIN)
        (project / "module").mkdir()
        (project / "module/numpy.py").write_text("raise SystemExit('the wrong numpy')")
        line = ("export", "slurm", "--image", published.name, "--", "python", "train.py", *AWKWARD)
        assert envbuild(*line, cwd=project).returncode == 0
        slurm.run("sbatch", "--output=log", "job.sbatch", cwd=project, env={"PYTHONPATH": "module"}, check=True)
        wait_for(lambda: not slurm.jobs(), seconds=900)
        said = result_in((project / "log").read_text())
        assert (said["weight"], said["words"], said["folder"]) == (2.0, list(AWKWARD), str(project))

    def test_the_checks_pass_and_their_report_is_published(self, envbuild, slurm, published, project):
        before = published.reports()
        result = envbuild("verify", published.name, "--slurm", "--push", "--json", env=slurm.env, cwd=project)
        assert_proven(result, published, before)
        assert (result.json["source"], result.json["node"]) == ("slurm", "node1")

    def test_a_report_that_fails_is_not_published(self, envbuild, slurm, published, project):
        before = published.reports()
        line = ("verify", published.name, "--slurm", "--push", "--require-gpu", "--json")
        result = envbuild(*line, env=slurm.env, cwd=project)
        assert (result.returncode, result.json["pushed"], published.reports()) == (5, False, before)


class TestKubernetes:
    def test_an_exported_job_trains_as_an_ordinary_user(self, envbuild, kubectl, namespace, published, small, project):
        line = ("export", "kubernetes", small.request, "--registry", published.registry.name)
        assert envbuild(*line, "--", "python", "-c", TRAIN, *AWKWARD, cwd=project).returncode == 0
        job = kubectl("create", namespace, "--filename=job.yaml", "--output=name", cwd=project).strip()
        wait_for(lambda: {"succeeded", "failed"} & kubectl.get("jobs", namespace)[0]["status"].keys(), seconds=900)
        said = result_in(kubectl("logs", namespace, job))
        assert (said["weight"], said["words"], said["user"], said["home"]) == (2.0, list(AWKWARD), 1000, True)
        assert said["shm"] > 2**30

    def test_the_checks_pass_and_their_report_is_published(self, envbuild, kubectl, namespace, published):
        before = published.reports()
        result = envbuild(
            "verify", published.name, "--kubernetes", "--push", "--json", "--", namespace, env=kubectl.env
        )
        assert_proven(result, published, before)
        assert (result.json["source"], result.json["node"]) == ("kubernetes", "localhost")
        assert not kubectl.get("jobs", namespace)

    def test_the_pod_ends_by_itself_when_envbuild_is_killed(self, start, kubectl, namespace, published):
        process = start(
            "verify", published.name, "--kubernetes", "--", namespace, env=kubectl.env, stderr=subprocess.PIPE
        )
        read_until(process, "Training with")
        process.kill()
        wait_for(lambda: {"succeeded", "failed"} & kubectl.get("jobs", namespace)[0]["status"].keys())
        assert kubectl.get("jobs", namespace)[0]["spec"]["ttlSecondsAfterFinished"]

    def test_a_pod_that_cannot_start_is_an_error_and_is_deleted(
        self, envbuild, kubectl, namespace, published, tmp_path
    ):
        absent = {"name": "main", "image": f"{published.registry.name}:absent"}
        (patch := tmp_path / "patch.json").write_text(
            json.dumps({"spec": {"template": {"spec": {"containers": [absent]}}}})
        )
        other = patch.with_name("other.json")
        other.write_text(patch.read_text().replace(f"{published.registry.name}:absent", published.name))
        for options, cause in (
            (("--interpreter", "/no/python"), "no such Python"),
            (("--patch", patch), "cannot pull the image"),
            (("--patch", other), "another image"),
        ):
            result = envbuild("verify", published.name, "--kubernetes", *options, "--", namespace, env=kubectl.env)
            assert (result.returncode, cause in result.stderr) == (4, True), result.stderr
            assert not kubectl.get("jobs", namespace)
