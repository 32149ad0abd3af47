"""`resolve` and `list`, as a user runs them."""

import os
import subprocess
import sys
from pathlib import Path

import fake_smi
import pytest
from fake_smi import H100

from envbuild.util.resources import MATRIX

posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell or script")


def test_the_json_of_a_plan(envbuild):
    document = envbuild("resolve", "tf==2.9", "--gpu", "--card", "any", "--json").json
    expected = {
        "name": "tf2.9.3-cuda11.2-py3.10",
        "frameworks": [{"name": "tensorflow", "version": "2.9.3"}],
        "python": "3.10",
        "cuda": "11.2",
        "cudnn": "8.1",
        "fit": None,
        "warnings": [],
    }
    assert {key: document[key] for key in expected} == expected
    for choice in ("TensorFlow 2.9.3", "CUDA 11.2 and cuDNN 8.1", "Python 3.10", "Python packages as of 2023-02-14"):
        assert any(reason.startswith(choice) for reason in document["why"])


def test_a_refusal_keeps_the_users_own_matrix_in_its_alternatives(envbuild, tmp_path):
    (tmp_path / "my matrix.yaml").write_bytes(MATRIX.read_bytes())
    result = envbuild("resolve", "tf==1.15", "--card", "3090", "--matrix", "my matrix.yaml", "--json", cwd=tmp_path)
    assert (result.returncode, result.json["error"]["code"]) == (3, "gpu-too-new")
    assert result.json["error"]["alternatives"] == [
        'envbuild make tf==2.4.4 --gpu --card "RTX 3090" --matrix "my matrix.yaml"'
    ]


@posix
def test_gpu_reads_this_machine_and_says_so(envbuild, tmp_path):
    old_driver = {key: value for key, value in H100.items() if key != "compute_cap"}
    fake_smi.install(tmp_path, [old_driver | {"driver_version": "535.104.05"}] * 2)
    result = envbuild("resolve", "tf==2.9", "--gpu", env={"PATH": tmp_path})
    assert result.stdout.startswith("tf2.9.3-cuda11.8-py3.10\n")
    assert "2 x NVIDIA H100 80GB HBM3 and driver 535.104.05" in result.stdout
    assert "PTX" in result.stderr


@posix
def test_a_broken_driver_is_a_warning_and_no_card(envbuild, tmp_path):
    fake_smi.install(tmp_path, afterwards="sys.exit('Driver/library version mismatch')")
    document = envbuild("resolve", "tf==2.9", "--gpu", "--json", env={"PATH": tmp_path}).json
    assert document["fit"] is None
    assert "version mismatch" in document["warnings"][0]


@posix
@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("tf>=2.9 --gpu", '"tf>=2.9"'),
        ("tf>2.9", '"tf>2.9"'),
        ("tf>=2.9 >plan.txt", '"tf>=2.9"'),
        ("tf >2024.txt", None),
    ],
)
def test_a_version_that_the_shell_took_for_a_file_is_noticed(tmp_path, words, advice):
    script = f'"$0" resolve {words}'
    program = Path(sys.executable).with_name("envbuild")
    done = subprocess.run(["sh", "-c", script, program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == (2 if advice else 0)
    assert advice is None or advice in done.stderr


def test_resolve_loads_no_heavy_library(envbuild):
    imports = envbuild("resolve", "tf", "--card", "T4", env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "yaml" in loaded
    assert not loaded & {"docker", "requests", "rich", "jinja2", "rattler", "pydantic"}


def test_list_keeps_what_fits_a_card(envbuild):
    releases = envbuild("list", "--card", "rtx5090", "--json").json["releases"]
    assert {release["framework"] for release in releases} == {"torch", "jax", "keras", "cupy", "onnxruntime", "cuda"}
    assert [(release["version"], release["cuda"]) for release in releases if release["framework"] == "torch"][-1] == (
        "2.7.1",
        "12.8",
    )


def test_list_shows_one_framework_as_a_table(envbuild):
    header, *rows = (line.split() for line in envbuild("list", "tf==1.12", "--all").stdout.splitlines())
    assert [row[1] for row in rows] == ["1.12.0", "1.12.3", "1.12.2"]
    assert dict(zip(header, rows[0], strict=False)) == {
        "FRAMEWORK": "tensorflow",
        "VERSION": "1.12.0",
        "DATE": "2018-11-06",
        "PYTHON": "3.6",
        "CUDA": "9.0",
        "CUDNN": "7.4",
        "DRIVER": "384+",
        "GPUS": "3.5-7.0",
    }
