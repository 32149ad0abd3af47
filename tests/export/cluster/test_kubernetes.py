"""A real API server, job controller and scheduler. The nodes here are only records, with the labels of real ones."""

import json
import signal
import subprocess

import pytest
from daemons import read_until, wait_for
from jobs import AWKWARD, job_for
from kubernetes_cluster import control_plane
from planning import matrix

from envbuild.export.cluster.manifest import PodOptions, manifest, manifest_text

pytestmark = pytest.mark.slow

GPU = "tf==2.9 --gpu --card any"


@pytest.fixture(scope="module")
def kubectl():
    with control_plane() as kubernetes:
        yield kubernetes


@pytest.fixture
def namespace(kubectl):
    return f"--namespace={kubectl.new_namespace()}"


@pytest.fixture
def verify(start, kubectl, namespace, registry, lock_for):
    registry.put_image("gpu", lock_for(GPU))

    def begin(*options):
        line = ("verify", f"{registry.name}:gpu", "--kubernetes", *options, "--", namespace)
        return start(*line, env=kubectl.env, stderr=subprocess.PIPE)

    return begin


def text_of(job):
    return manifest_text(manifest(job, PodOptions("login"), matrix()), ["A heading"])


@pytest.mark.parametrize("line", [GPU, "tf==1.13 --gpu --card any", "torch --gpu --card any", "jax"])
def test_the_server_takes_a_manifest_as_it_is_meant_and_warns_of_nothing(kubectl, namespace, line):
    job = job_for(line, gpus=int("--gpu" in line), command=AWKWARD)
    options = ("--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=json")
    taken = json.loads(kubectl("create", namespace, "--filename=-", *options, input=text_of(job)))
    command = taken["spec"]["template"]["spec"]["containers"][0]["command"]
    assert [word.replace("$$", "$") for word in command] == list(AWKWARD)


def test_the_scheduler_passes_over_nodes_that_the_image_does_not_serve(kubectl, namespace):
    def add_node(name, capability, driver):
        keys = [f"gpu.compute.{part}" for part in ("major", "minor")]
        keys += [f"cuda.driver-version.{part}" for part in ("major", "minor", "revision")]
        values = [*capability.split("."), *driver.split("."), ""]
        labels = {f"nvidia.com/{key}": value for key, value in zip(keys, values, strict=False)}
        room = {"cpu": "64", "memory": "512Gi", "pods": "9", "nvidia.com/gpu": "8"}
        kubectl.create(
            "Node",
            name,
            labels | {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"},
            spec={"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]},
            status={"capacity": room, "allocatable": room},
        )

    def pod():
        return wait_for(lambda: kubectl.get("pods", namespace))[0]

    try:
        add_node("old-card", "3.0", "470.256.02")
        add_node("old-driver", "7.5", "450.51.06")
        add_node("old-revision", "7.5", "450.80.01")
        kubectl("create", namespace, "--filename=-", input=text_of(job_for(GPU)))
        wait_for(lambda: "3 node(s) didn't match Pod's node affinity" in json.dumps(pod()["status"]), pod)
        add_node("fitting", "7.5", "450.80.02")
        assert wait_for(lambda: pod()["spec"].get("nodeName")) == "fitting"
    finally:
        kubectl("delete", "nodes", "--all")


@pytest.mark.parametrize("how", ["SIGINT", "SIGHUP"])
def test_a_queued_job_says_so_and_is_deleted(kubectl, namespace, verify, how):
    read_until(process := verify(), "waits in the queue: no nodes available")
    process.send_signal(getattr(signal, how))
    assert process.wait() == 130
    assert not kubectl.get("jobs", namespace)
    wait_for(lambda: not kubectl.get("pods", namespace))


def test_a_patch_is_applied_and_a_job_that_others_delete_is_an_error(kubectl, namespace, verify, tmp_path):
    (tmp_path / "patch.yaml").write_text("spec:\n  suspend: true\n")
    read_until(process := verify("--patch", tmp_path / "patch.yaml"), "it is suspended")
    kubectl("delete", "jobs", "--all", namespace)
    read_until(process, "was deleted or stopped")
    assert process.wait() == 4


def test_a_pod_that_the_cluster_forbids_is_explained(verify, tmp_path):
    (tmp_path / "patch.yaml").write_text("spec: {template: {spec: {hostNetwork: true}}}")
    assert "waits" in read_until(verify("--patch", tmp_path / "patch.yaml"), "violates PodSecurity")


def test_a_refusal_is_passed_on_without_the_users_token(envbuild, kubectl, registry):
    registry.put_image("any", {})
    result = envbuild("verify", f"{registry.name}:any", "--kubernetes", "--", "--token=hunter2", env=kubectl.env)
    assert result.returncode == 4
    assert "credentials" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_patch_cannot_put_the_job_where_it_would_not_be_deleted(kubectl, verify, tmp_path):
    (tmp_path / "patch.yaml").write_text("metadata: {namespace: default}")
    read_until(verify("--patch", tmp_path / "patch.yaml"), "may not set the Job")
    assert not kubectl.get("jobs", "--namespace=default")
