"""Each check detects the corresponding damage to a real image."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from uv import find_uv_bin

from envbuild.checks import verify_image
from envbuild.checks.inventory import take_inventory
from envbuild.checks.levels import NO_GPU, report_without_gpu
from envbuild.checks.scripts.stub import library
from envbuild.checks.suite import check_without_gpu
from envbuild.checks.target import open_image
from envbuild.checks.training import check_gpu, train
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import load
from envbuild.model.machine import Gpu, Machine
from envbuild.runtime.engine.container import running
from envbuild.runtime.hardware import detect
from envbuild.util.reporter import SILENT

pytestmark = [pytest.mark.engine, pytest.mark.network]

CUDA = "/usr/local/cuda"
SITE = "$(python -c 'import site; print(site.getsitepackages()[0])')"


def answering(soname, symbol, number):
    """A library whose one function returns `number`."""
    return library(soname, [symbol], b"\xb8" + number.to_bytes(4, "little") + b"\xc3")


def cut_short(path):
    return f'file=$(realpath {path}) && head -c 100000 "$file" >/tmp/cut && mv /tmp/cut "$file"'


@pytest.fixture
def damaged(engine, tf29_gpu, tmp_path):
    """Runs a command in a container of the image, with `tmp_path` as /work, and gives the checks that then fail."""

    def verify(command, wheel=None):
        with open_image(engine, tf29_gpu.image, directory=tmp_path) as target:
            if wheel:
                install = [find_uv_bin(), "pip", "install", "--system-certs", "--no-config", "--no-cache", "--no-deps"]
                where = ["--default-index", Sources(load().addresses).root("pypi"), "--target", tmp_path]
                python = ["--python-platform", "linux", "--python-version", take_inventory(target).python]
                subprocess.run([*install, *where, *python, wheel], check=True)
            target.host.check_output(command)
            inventory = take_inventory(target, with_lock=True)
            findings = check_without_gpu(
                target,
                inventory,
                (),
                matrix=load(),
                requested_gpu=None,
                require_gpu=False,
                reporter=SILENT,
                in_image=True,
            )
        report = report_without_gpu(findings, NO_GPU)
        assert report.level == "failed"
        return {check.name: f"{check.detail}\n{check.log}" for check in report.failures}

    return verify


def test_a_part_of_cudnn_removed_and_a_truncated_library(damaged):
    failed = damaged(f"rm {CUDA}/lib64/libcudnn_cnn_train.so*; {cut_short(f'{CUDA}/lib64/libcufft.so.10')}")
    assert list(failed) == ["tensorflow.libraries"]
    assert "'libcudnn_cnn_train.so.8': No such file" in failed["tensorflow.libraries"]
    assert "libcufft.so.10 is truncated: it has 100,000 of" in failed["tensorflow.libraries"]


def test_cudnn_too_old(damaged, tmp_path):
    (tmp_path / "old").write_bytes(answering("libcudnn.so.8", "cudnnGetVersion", 8005))
    failed = damaged(f"cp --remove-destination old {CUDA}/lib64/libcudnn.so.8")
    assert list(failed) == ["tensorflow.cudnn"]
    assert "library: 8.0.5 but source was compiled with: 8.1" in failed["tensorflow.cudnn"]


def test_a_library_of_another_generation_and_a_driver_stub(damaged, tmp_path):
    (tmp_path / "libcublas.so.11").write_bytes(answering("libcublas.so.11", "cublasGetCudartVersion", 10020))
    (tmp_path / "libcuda.so.1").write_bytes(answering("libcuda.so.1", "cuInit", 34))
    failed = damaged(f"cp --remove-destination lib* {CUDA}/lib64")
    assert "libcublas.so.11 is for CUDA 10.2" in failed["tensorflow.cuda-generation"]
    assert f"{CUDA}/lib64/libcuda.so.1 is a stub" in failed["driver-stub"]


def test_compilers_that_are_there_but_broken_and_a_lock_that_promises_too_much(damaged):
    failed = damaged(
        f"rm {CUDA}/bin/ptxas; cp /bin/true {CUDA}/bin/ptxas; {cut_short(f'{CUDA}/nvvm/libdevice/libdevice.10.bc')}; "
        """sed -i 's/"native": \\[/&"9.0", /' /etc/envbuild/envbuild.lock"""
    )
    assert list(failed) == ["tensorflow.architectures", "tensorflow.ptxas", "tensorflow.libdevice"]
    assert "claims support for compute capability 9.0" in failed["tensorflow.architectures"]
    assert "wrote no code" in failed["tensorflow.ptxas"]
    assert "is truncated" in failed["tensorflow.libdevice"]


def test_numpy_too_new(damaged):
    failed = damaged(f"cd {SITE} && rm -r numpy* && ln -s /work/numpy* .", wheel="numpy==2.0.2")
    assert list(failed) == ["versions", "tensorflow.import"]
    assert "numpy is 2.0.2, not 1." in failed["versions"]
    assert "_ARRAY_API not found" in failed["tensorflow.import"]


def test_a_cpu_wheel(damaged):
    swap = f"cd {SITE} && rm -r tensorflow tensorflow-2* && ln -s /work/tensorflow* ."
    failed = damaged(swap, wheel="tensorflow-cpu==2.9.3")
    assert list(failed) == ["versions", "tensorflow.gpu-build"]
    assert "is a CPU-only build" in failed["tensorflow.gpu-build"]


def test_an_image_that_is_not_ours_through_the_command(envbuild, engine, tf29_gpu, new_tag, tmp_path):
    image = new_tag()
    with running(engine, tf29_gpu.image) as container:
        remove = f"rm -r /etc/envbuild {CUDA}/bin/ptxas {CUDA}/nvvm {CUDA}/lib64/libcusolver.so*"
        assert container.execute(remove, b"", stdout=print, stderr=print, deadline=60) == 0
        engine.commit(container.name, *image.split(":"), changes=["USER 1234", 'ENTRYPOINT ["false"]'])

    result = envbuild("verify", image, "--card", "H100", "--json", "--junit", tmp_path / "new/junit.xml")

    assert (result.returncode, result.json["image"], result.json["level"]) == (5, image, "failed")
    failed = [check["name"] for check in result.json["checks"] if check["status"] == "failed"]
    assert failed == [f"tensorflow.{name}" for name in ("libraries", "card", "ptxas", "libdevice")]
    assert "cuda-library-missing" in result.stderr
    cases = ElementTree.parse(tmp_path / "new/junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in cases] == failed


def test_training_for_a_gpu_does_not_fall_back_to_the_cpu(engine, tf29_gpu):
    with open_image(engine, tf29_gpu.image) as target:
        tensorflow = take_inventory(target, with_lock=True).frameworks[0]
        run = train(target, tensorflow, device="0")["tensorflow"]
    assert run.version
    assert not run.losses
    assert "GPU:0" in check_gpu(run, run, "card").detail


def test_the_whole_image_with_a_gpu_that_the_engine_cannot_attach(engine, tf29_gpu):
    if detect().gpus:
        pytest.skip("this machine has a GPU")
    report = verify_image(
        engine, tf29_gpu.image, matrix=load(), directory=Path(), machine=Machine((Gpu("RTX 4090", "8.9"),), "550.54")
    )
    assert report.level == "gpu-ready"
    assert [check.name for check in report.checks if check.status != "passed"] == ["gpu"]
    assert "the container engine cannot attach the RTX 4090" in report.warnings[0]
    assert " ".join(report.gpu_code[0].targets["tensorflow"]) == "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80"
