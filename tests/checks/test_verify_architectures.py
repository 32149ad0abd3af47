"""The rules of machine code and PTX, on target lists that were read from real libraries."""

import pytest

from envbuild.checks.architectures import check_architectures, check_gpu_model, gpu_code
from envbuild.checks.libraries import CudaLibrary, FrameworkBinaries
from envbuild.matrix import load
from envbuild.matrix.code import runs
from envbuild.model.environment import GpuSupport
from envbuild.model.machine import Gpu

TF_2_9 = "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80"
CUDA_11_2 = "sm_35 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_86"
CUDA_11_8 = "sm_35 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_90 compute_90"
CUDNN_9_29 = "sm_75 sm_80 sm_90a sm_100f sm_120f compute_120f"


def code_of(own, *, framework="tensorflow", embedded="", **libraries):
    found = tuple(CudaLibrary(f"lib{name}.so.1", "x", code=tuple(code.split())) for name, code in libraries.items())
    binaries = FrameworkBinaries(code=tuple(own.split()), embedded_code=tuple(embedded.split()), libraries=found)
    return gpu_code(framework, binaries, load().architectures)


def anything(capability):
    return True


def planned(native, jit=()):
    return GpuSupport(cuda="11.2", cudnn="8.1", driver="450", driver_cuda="11.0", native=tuple(native), jit=tuple(jit))


@pytest.mark.parametrize(
    ("targets", "capability", "verdict"),
    [
        ("sm_86", "8.9", "native"),
        ("sm_86", "8.0", "none"),
        ("sm_37", "3.5", "none"),
        ("sm_75", "8.0", "none"),
        ("sm_100", "10.3", "native"),
        ("sm_100", "12.0", "none"),
        ("compute_80 sm_80", "8.6", "native"),
        ("compute_80 sm_80", "12.0", "ptx"),
        ("compute_80", "7.5", "none"),
        ("sm_90a", "9.0", "native"),
        ("sm_100a compute_100a", "10.3", "none"),
        ("sm_100f", "10.3", "native"),
        ("compute_100f", "10.3", "ptx"),
        ("compute_100f", "12.0", "none"),
    ],
)
def test_what_a_target_supports(targets, capability, verdict):
    assert runs(targets.split(), capability) == verdict


@pytest.mark.parametrize(
    ("libraries", "capability", "status", "says"),
    [
        (CUDA_11_2, "8.9", "passed", "natively"),
        (CUDA_11_2, "9.0", "failed", "too new for these binaries: cuBLAS has"),
        (CUDA_11_8, "9.0", "passed", "through PTX"),
        (CUDA_11_8, "3.0", "failed", "too old"),
        (CUDNN_9_29, "6.1", "failed", "too old"),
    ],
)
def test_the_libraries_limit_a_gpu_as_the_framework_does(libraries, capability, status, says):
    check = check_gpu_model(
        code_of(TF_2_9, cublas=libraries, cudnn_ops=libraries), Gpu(capability, capability), anything
    )
    assert check.status == status
    assert says in check.detail
    assert bool(check.warning) == (says == "through PTX")


def test_ptx_does_not_carry_a_statically_linked_cudnn_to_a_later_generation():
    code = code_of("sm_37 compute_37 sm_70", framework="torch", embedded="sm_37 compute_37 sm_70 sm_75")
    assert check_gpu_model(code, Gpu("RTX 3090", "8.6"), anything).status == "failed"


def test_a_pairing_that_has_the_code_can_still_be_ruled_out():
    check = check_gpu_model(code_of(TF_2_9), Gpu("RTX 5080", "12.0"), lambda capability: False)
    assert (check.status, "matrix.yaml lists this combination as unsupported" in check.detail) == ("failed", True)


@pytest.mark.parametrize(
    ("gpu", "status"),
    [
        (planned(["3.5", "3.7", "6.1", "8.9"], ["9.0"]), "passed"),
        (planned(["7.5"]), "passed"),
        (planned(["9.0"]), "failed"),
        (planned(["3.0"]), "failed"),
        (planned(["8.0"], ["12.0"]), "failed"),
    ],
)
def test_a_lock_may_promise_less_than_the_binaries_hold_but_not_more(gpu, status):
    assert check_architectures(code_of(TF_2_9, cublas=CUDA_11_8), gpu).status == status


def test_components_with_no_gpu_in_common_fail():
    assert check_architectures(code_of("sm_37 sm_50", cudnn_ops=CUDNN_9_29), None).status == "failed"
