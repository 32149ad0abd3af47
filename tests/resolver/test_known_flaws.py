"""Pairings that train, and go wrong later or elsewhere: flawed libraries, compilers and processors."""

from dataclasses import replace

import pytest
from planning import failure, matrix, plan, why

from envbuild.matrix.compatibility import incompatibility
from envbuild.model.machine import Gpu, Machine


@pytest.mark.parametrize(
    ("line", "cuda", "warning"),
    [
        ("torch==2.0 --card rtx4090", "11.8", None),
        ("torch==2.0 --card L4 --cuda 11.7", "11.7", "FFTs fail"),
        ("torch==2.0 --card rtx3090", "11.7", None),
        ("torch==1.13 --card rtx4090", "11.7", "FFTs fail"),
        ("torch==1.12 --card rtx4090", "11.6", "FFTs fail"),
        ("jax --card B200", "13.2", None),
        ("jax[cuda13] --card B300", "13.2", None),
        ("jax --card B200 --driver 575 --cuda 12.9", "12.9", "corrupt"),
        ("jax==0.6 --card B200 --cuda 12.8", "12.8", "corrupt"),
        ("jax --card rtx5090", "12.9", None),
        ("torch==2.13 --card B200", "13.2", None),
        ("torch==2.8+cu128 --card B200", "12.8", "corrupt"),
        ("tf==2.18 --card H100", "12.5", None),
        ("tf==2.18 --card H100 --cuda 12.6", "12.6", None),
        ("tf==2.18 --card A100", "12.5", None),
        ("tf --card H100", "12.5", None),
    ],
)
def test_a_flaw_is_avoided_within_the_release_or_else_reported(line, cuda, warning):
    found = plan(line)
    told = [word for word in ("FFTs fail", "corrupt", "miscompiled") if word in " ".join(found.warnings)]
    assert (found.environment.cuda, told) == (cuda, [warning] if warning else [])


@pytest.mark.parametrize("line", ["torch==2.8", "torch==2.8 --cuda 12", "jax==0.6", "jax --driver 575"])
def test_a_cuda_that_silently_gives_wrong_results_is_rejected_unless_it_is_named(line):
    refusal = failure(f"{line} --card B200")
    assert "corrupt" in refusal.message and "--cuda 12." in refusal.message
    assert plan(refusal.alternatives[0]).environment.cuda == "13.2"


@pytest.mark.parametrize(
    ("line", "ptxas"),
    [
        ("tf==2.18 --card H100", "12.6"),
        ("jax==0.4.30 --card H100", "12.6"),
        ("tf==2.18 --card A100", "12.5"),
        ("cuda==12.4 --card H100", "12.4"),
    ],
)
def test_xla_gets_a_ptxas_that_does_not_miscompile_for_the_gpu(line, ptxas):
    assert f"nvidia-cuda-nvcc-cu12=={ptxas}.*" in plan(line).lock_spec.requirements


def test_the_plan_says_what_it_avoided_and_offers_nothing_flawed_instead():
    found = plan("torch==2.0 --card rtx4090")
    assert "with CUDA 11.7" in why(found) and "FFTs fail" in why(found)
    assert plan(found.alternatives[0]).environment.cuda == "12.1"


@pytest.mark.parametrize("release", ["2.20", "2.21", "2.22"])
def test_tensorflow_gets_a_ptxas_that_it_does_not_warn_of(release):
    assert "nvidia-cuda-nvcc-cu12==12.6.*" in plan(f"tf=={release} --gpu").lock_spec.requirements


def test_jax_does_not_get_the_cupti_that_crashes_with_no_driver():
    assert "nvidia-cuda-cupti==13.0.85" in plan("jax --card B200").lock_spec.requirements


def test_jax_supports_only_the_gpus_that_its_ptxas_knows():
    assert "nvidia-cuda-nvcc==13.4.*" in plan("jax --card 10.7").lock_spec.requirements
    assert "10.7" not in plan("jax --gpu").environment.gpu.native
    refusal = failure("jax==0.6 --card B300")
    assert refusal.code == "gpu-too-new" and "ptxas" in refusal.message
    assert plan(refusal.alternatives[0]).fit == "native"


@pytest.mark.parametrize(
    ("line", "machine"),
    [
        ("torch --card GH200", None),
        ("torch --card 'DGX Spark'", None),
        ("jax --card g5g.xlarge", None),
        ("torch --gpu", Machine((Gpu("NVIDIA GH200 480GB", "9.0"),), "580.65")),
        ("torch --gpu", Machine((Gpu("NVIDIA Graphics Device", "12.1", pci_id="2e12"),), "580.65")),
        ("torch --gpu", Machine((Gpu("NVIDIA A100", "8.0"),), "580.65", processor="aarch64")),
    ],
)
def test_a_gpu_beside_an_arm_processor_is_rejected(line, machine):
    refusal = failure(line, machine)
    assert refusal.code == "conflict" and "x86-64 only" in refusal.message
    assert plan(refusal.alternatives[0], machine).fit is None


@pytest.mark.parametrize(
    ("request_words", "card"),
    [("torch==1.8.1+cu111", "gtx1080ti"), ("torch==1.8.0+cu111", "P100"), ("torch==1.8.0 --cuda 10.2", "T4")],
)
def test_a_build_whose_matrix_multiplication_is_broken_on_a_gpu_is_rejected(request_words, card):
    refusal = failure(f"{request_words} --card {card}")
    assert "matrix multiplication" in refusal.message
    assert plan(refusal.alternatives[0]).fit == "native"


def test_another_build_of_the_release_is_chosen_and_an_older_lock_does_not_get_the_gpu():
    assert plan("torch==1.8.0 --card T4").environment.cuda == "11.1"
    assert plan("torch==1.8.1 --card T4").environment.cuda == "10.2"
    environment = plan("torch==1.8.1+cu111 --card any").environment
    older = replace(environment, gpu=replace(environment.gpu, native=("6.1", "7.0")))
    assert "matrix multiplication" in incompatibility(older, Machine((Gpu("GeForce GTX 1080 Ti", "6.1"),)), matrix())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("torch==2.0 --gpu", ["nvidia-cuda-nvcc-cu11"]),
        ("torch==2.4 --driver 470", ["nvidia-cuda-nvcc-cu11"]),
        ("torch==2.13 --cuda 12.9", ["nvidia-cuda-nvcc-cu12==12.9.*"]),
        ("torch==2.4 --gpu", []),
        ("torch==2.13 --gpu", []),
        ("torch==1.13 --gpu", []),
    ],
)
def test_torch_gets_a_ptxas_if_that_of_triton_is_too_new_for_its_oldest_driver(line, expected):
    lock_spec = plan(line).lock_spec
    names = [*(part.name for part in lock_spec.cuda_parts), *lock_spec.requirements]
    assert [name for name in names if "nvcc" in name] == expected
