"""A real image, from a real registry, trained on a Slurm node under Apptainer and in a pod on a real kubelet."""

import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from daemons import read_until, wait_for
from jobs import AWKWARD
from kubernetes_cluster import control_plane, node
from registries import Registry
from slurm_cluster import slurm_cluster

from envbuild.image.registry import attachments
from envbuild.pipeline.publish.layout import REPORT

pytestmark = [pytest.mark.engine, pytest.mark.network]

TRAIN = """
import json, os, sys, tensorflow as tf
weight = tf.Variable(4.0)
step = tf.train.GradientDescentOptimizer(0.25).minimize(weight * weight)
with tf.Session() as session:
    session.run(weight.initializer)
    session.run(step)
    said = {"weight": float(session.run(weight)), "words": sys.argv[1:], "user": os.getuid(), "directory": os.getcwd()}
open(os.environ.get("SLURM_SUBMIT_DIR", "/tmp") + "/result", "w").close()
said["note"] = os.environ.get("NOTE")
shm = os.statvfs("/dev/shm")
print("RESULT", json.dumps(dict(said, shm=shm.f_blocks * shm.f_frsize, home=os.access(os.environ["HOME"], os.W_OK))))
"""
NOTE = 'it\'s "$HOME", \\ é'


@pytest.fixture(scope="module")
def published(envbuild, small, tmp_path_factory):
    """A project whose image, with its code, is in a registry."""
    directory = tmp_path_factory.mktemp("shipped")
    (directory / "train.py").write_text(TRAIN)
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        keys = {"frameworks": [small.options], "copy": ["."], "command": ["python", "train.py", "own"]}
        (directory / "envbuild.yaml").write_text(json.dumps(keys | {"env": {"NOTE": NOTE}, "registry": registry.name}))
        made = envbuild("make", "--push", "--json", cwd=directory, env=registry.env)
        assert made.returncode == 0, made.stderr
        repository = registry.repository()
        image = repository.image(made.json["digest"])
        yield SimpleNamespace(
            directory=directory,
            registry=registry,
            name=made.json["pushed"][0],
            by_digest=f"{registry.name}@{image.top.digest}",
            reports=lambda: {report.digest for report in attachments.find(repository, image, REPORT)},
        )


@pytest.fixture(scope="class")
def slurm(tool, tmp_path_factory):
    tool("apptainer")
    directory = tmp_path_factory.mktemp("apptainer")
    # Compressing the image would take longer than all the rest, and `exec` has no option against it.
    (directory / "mksquashfs").write_text(f'#!/bin/sh\nexec {tool("mksquashfs")} "$@" -noD -noF\n')
    (directory / "mksquashfs").chmod(0o755)
    with slurm_cluster() as cluster:
        cluster.env |= {
            "APPTAINER_CACHEDIR": str(directory),
            "PATH": f"{directory}:{os.environ['PATH']}",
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
    assert {"versions", "tensorflow.train-cpu", "command"} <= passed
    assert len(published.reports() - before) == 1


def test_edited_code_is_not_taken_for_what_was_published(envbuild, published, tmp_path):
    shutil.copytree(published.directory, copy := tmp_path / "copy")
    assert envbuild("export", "slurm", "--json", cwd=copy).json["image"] == published.by_digest
    (copy / "slurm-12.out").write_text("a job's output")
    assert envbuild("export", "kubernetes", "--json", cwd=copy).json["image"] == published.by_digest
    (copy / "train.py").write_text("edited = True")
    result = envbuild("export", "slurm", "--json", cwd=copy)
    assert (result.returncode, result.json["error"]["alternatives"]) == (3, ["envbuild make --push"])


class TestSlurm:
    def test_a_projects_image_trains_from_its_own_code(self, envbuild, slurm, published, project, tmp_path):
        assert envbuild("export", "slurm", cwd=published.directory).returncode == 0
        (site := tmp_path / "apptainer.conf").write_text(f"bind path = {tmp_path}:/work\n")
        (project / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
        variables = {"NOTE": "the submitter's", "PYTHONPATH": str(project), "APPTAINER_CONFIG_FILE": str(site)}
        slurm.run("sbatch", "--output=log", published.directory / "job.sbatch", cwd=project, env=variables, check=True)
        wait_for(lambda: not slurm.jobs(), seconds=900)
        said = result_in((project / "log").read_text())
        assert (said["weight"], said["words"], said["directory"], said["note"]) == (2.0, ["own"], "/work", NOTE)
        assert (project / "result").exists()

    def test_the_checks_pass_and_their_report_is_published(self, envbuild, slurm, published):
        before = published.reports()
        result = envbuild("verify", "--slurm", "--push", "--json", env=slurm.env, cwd=published.directory)
        assert_proven(result, published, before)
        assert (result.json["source"], result.json["node"]) == ("slurm", "node1")

    def test_a_report_that_fails_is_not_published(self, envbuild, slurm, published, project):
        before = published.reports()
        line = ("verify", published.name, "--slurm", "--push", "--require-gpu", "--json")
        result = envbuild(*line, env=slurm.env, cwd=project)
        assert (result.returncode, result.json["pushed"], published.reports()) == (5, False, before)


class TestKubernetes:
    def test_an_exported_job_trains_as_an_ordinary_user(self, envbuild, kubectl, namespace, published):
        exported = envbuild("export", "kubernetes", "--", "python", "train.py", *AWKWARD, cwd=published.directory)
        assert (exported.returncode, "warning" in exported.stderr) == (0, False), exported.stderr
        job = kubectl("create", namespace, "--filename=job.yaml", "--output=name", cwd=published.directory).strip()
        wait_for(lambda: {"succeeded", "failed"} & kubectl.get("jobs", namespace)[0]["status"].keys(), seconds=900)
        said = result_in(kubectl("logs", namespace, job))
        assert (said["weight"], said["words"], said["user"], said["home"]) == (2.0, list(AWKWARD), 1000, True)
        assert (said["note"], said["shm"] > 2**30) == (NOTE, True)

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
