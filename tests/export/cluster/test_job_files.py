"""Manifests and batch scripts, with no cluster."""

import os
import subprocess
from dataclasses import replace
from functools import cache

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from jobs import AWKWARD, job_for
from planning import matrix, plan

from envbuild.errors import BadInput
from envbuild.export.cluster.affinity import node_affinity
from envbuild.export.cluster.batch_script import batch_script
from envbuild.export.cluster.job import JobImage, job_name
from envbuild.export.cluster.manifest import PodOptions, manifest, manifest_text
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.machine import Gpu, Machine

GPU = "tf==2.9 --gpu --card any"


def pod_of(job, **options):
    return manifest(job, PodOptions(**options), matrix())["spec"]["template"]["spec"]


def test_the_files_are_as_expected(golden):
    job = job_for(GPU, gpus=2, code_directory="/work", variables={"HOME": "/home/user", "USER": "user"})
    golden("export-kubernetes.yaml", manifest_text(manifest(job, PodOptions("login"), matrix()), ["A heading"]))
    golden("export-slurm.sbatch", batch_script(job, ["A heading"]))


@cache
def affinity_of(line):
    environment = plan(f"{line} --gpu --card any").environment
    return environment, node_affinity(environment, matrix())


def holds(expression, labels):
    label, values = labels[expression["key"]], expression["values"]
    if expression["operator"] == "Gt":
        return label.isdigit() and int(label) > int(values[0])
    return (label in values) == (expression["operator"] == "In")


@settings(max_examples=40)
@given(st.sampled_from(["tf==1.13", "tf==2.9", "torch==2.4"]), st.data())
def test_a_node_is_admitted_exactly_if_the_image_fits_it(line, data):
    environment, affinity = affinity_of(line)
    floors = [environment.gpu.driver, matrix().cuda.toolkit(environment.cuda).driver]
    near = [int(part) + data.draw(st.integers(-1, 1)) for part in data.draw(st.sampled_from(floors)).split(".")]
    parts = [f"{max(part, 0):02}" for part in near]
    terms = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    for capability in (*matrix().hardware.capabilities, "8.8", "19.0"):
        names = ["gpu.compute.major", "gpu.compute.minor"]
        names += [f"cuda.driver-version.{part}" for part in ("major", "minor", "revision")]
        labels = dict(zip([f"nvidia.com/{name}" for name in names], [*capability.split("."), *parts, ""], strict=False))
        admitted = any(all(holds(one, labels) for one in term["matchExpressions"]) for term in terms)
        machine = Machine((Gpu(capability, capability),), ".".join(parts))
        assert admitted == (incompatibility(environment, machine, matrix()) is None), machine


def test_a_job_with_no_gpu_takes_none_and_goes_anywhere():
    pod = pod_of(job_for(GPU, gpus=0, variables={"NVIDIA_VISIBLE_DEVICES": "all"}))
    assert {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"} in pod["containers"][0]["env"]
    assert not {"affinity", "tolerations"} & pod.keys()
    assert "limits" not in pod["containers"][0]["resources"]
    assert "affinity" not in pod_of(job_for(GPU), any_node=True)


def test_the_images_own_command_and_variables_stand():
    (container,) = pod_of(job_for(GPU, command=(), variables={"TF_FORCE_GPU_ALLOW_GROWTH": "false"}))["containers"]
    assert "command" not in container
    assert "TF_FORCE_GPU_ALLOW_GROWTH" not in [variable["name"] for variable in container["env"]]


def test_a_variable_that_apptainer_would_run_is_refused():
    with pytest.raises(BadInput, match="NOTE"):
        batch_script(job_for(GPU, variables={"NOTE": "`id`"}), [])


@pytest.mark.skipif(os.name == "nt", reason="needs bash")
@settings(max_examples=15)
@example(AWKWARD)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1, max_size=5))
def test_a_command_stays_text(tmp_path_factory, words):
    directory = tmp_path_factory.getbasetemp() / "it's a $directory"
    (directory / "bin").mkdir(parents=True, exist_ok=True)
    (directory / "bin/activate").touch()
    job = job_for("tf==2.9", gpus=0, command=("printf", r"%s\0", *words))

    script = batch_script(replace(job, source=JobImage("directory", str(directory))), [])
    assert script.count("\n#SBATCH") == 5
    assert "\r" not in script
    printed = subprocess.run(["bash"], input=script.encode(), capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == list(words)

    document = manifest(job, PodOptions(), matrix())
    assert yaml.safe_load(manifest_text(document, [])) == document


@pytest.mark.parametrize(
    ("text", "name"), [("My Project_é", "my-project"), ("模型", "job"), ("a" * 49 + ".b", "a" * 49)]
)
def test_a_name_suits_both_schedulers(text, name):
    assert job_name(text) == name


@pytest.mark.slow
def test_shellcheck_finds_nothing_in_a_batch_script(tool):
    script = batch_script(job_for(GPU, code_directory="/work"), [])
    done = subprocess.run([tool("shellcheck"), "-"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
