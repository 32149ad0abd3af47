"""Cards and drivers."""

import pytest
from planning import failure, matrix, plan

from envbuild.matrix.compatibility import incompatibility
from envbuild.model.machine import Gpu, Machine


@pytest.mark.parametrize(
    ("line", "version", "cuda", "cudnn", "fit"),
    [
        # Setups that people lost days to.
        ("tf==2.9 --python 3.8 --card 'RTX 2060'", "2.9.3", "11.2", "8.1", "native"),
        ("tensorflow-gpu==2.2.0rc3 --python 3.8 --card 1080ti --driver 455", "2.2.0", "10.1", "7.6", "native"),
        ("tensorflow-gpu==1.10 keras --card 'GTX 1070'", "1.10.1", "9.0", "7.4", "native"),
        ("tensorflow-gpu==1.2 keras --card 'GT 710' --driver 384.98", "1.2.1", "8.0", "5.1", "native"),
        ("keras==1.1.0 theano==0.8.2 --card 'GTX 1060'", "1.1.0", "11.8", "", "native"),
        ("keras==1.0.5 theano==0.8.2 --card 'GTX 765M'", "1.0.5", "8.0", "5.1", "native"),
        # Reported to work on real cards.
        ("torch==1.12.1 --cuda 11.3 --card rtx4090 --driver 526.98", "1.12.1", "11.3", "8.3", "native"),
        ("torch==2.11.0 --cuda 12.8 --card rtx5080", "2.11.0", "12.8", "9.17", "native"),
        ("torch==1.2.0 --card 'TITAN X (Pascal)' --driver 430.40", "1.2.0", "10.0", "7.6", "native"),
        ("tf==2.10 --cuda 11.8 --card 'GTX 1050 Ti'", "2.10.1", "11.8", "8.6", "native"),
        ("tensorflow-gpu==1.7 --cuda 9 --card V100", "1.7.1", "9.0", "7.0", "native"),
        ("tf==2.15.0rc0 --card H100", "2.15.0", "12.2", "8.9", "jit"),
        # Machine code and the libraries serve the whole of a major.
        ("tf==2.4 --card rtx3090", "2.4.4", "11.0", "8.0", "native"),
        ("tf==2.9 --card rtx4090", "2.9.3", "11.2", "8.1", "native"),
        ("torch==1.12 --card T4", "1.12.1", "10.2", "7.6", "native"),
        ("torch==2.8 --card B300 --cuda 12.8", "2.8.0", "12.8", "9.10", "native"),
        # PTX.
        ("tf==2.9 --card H100", "2.9.3", "11.8", "8.6", "jit"),
        ("tf==1.2 --card 1080", "1.2.1", "8.0", "5.1", "jit"),
        ("tf==1.15 --card 940MX", "1.15.5", "10.0", "7.6", "jit"),
        # Another build or release, where PyPI's newest does not fit.
        ("torch==1.12 --card rtx4090", "1.12.1", "11.6", "8.3", "native"),
        ("torch==1.1 --card rtx2080", "1.1.0", "10.0", "7.5", "native"),
        ("torch==2.7 --card rtx5090", "2.7.1", "12.8", "9.7", "native"),
        ("torch --card 1080ti", "2.14.1", "12.6", "9.10", "native"),
        ("torch --card V100", "2.14.1", "12.6", "9.10", "native"),
        ("torch --card K80", "2.3.1", "11.8", "8.7", "native"),
        ("tf==2.21 --card 1080ti", "2.21.0", "12.5", "9.10", "native"),
        ("jax==0.12.1 --card 1080ti", "0.12.1", "12.9", "9.10", "native"),
        ("tf --card K80", "2.14.1", "11.8", "8.7", "native"),
        ("tf --card 'GTX 765M'", "1.4.1", "8.0", "6.0", "native"),
        # Drivers.
        ("tf==2.12 --driver 450.80.02", "2.12.1", "11.8", "8.6", None),
        ("tf==2.16 --driver 525", "2.16.2", "12.3", "8.9", None),
        ("torch==2.4 --card T4 --driver 470.82.01", "2.4.1", "11.8", "9.1", "native"),
        ("torch==2.11 --card rtx4090 --driver 570.26", "2.11.0", "12.8", "9.17", "native"),
        ("theano==1.0.5 --driver 396.44", "1.0.5", "9.2", "7.6", None),
    ],
)
def test_a_gpu_gets_what_fits(line, version, cuda, cudnn, fit):
    found = plan(line)
    gpu = found.environment.gpu
    assert (found.environment.frameworks[0].version, gpu.cuda, gpu.cudnn, found.fit) == (version, cuda, cudnn, fit)
    assert any("PTX" in warning for warning in found.warnings) == (fit == "jit")


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("torch==1.4 --card rtx3090", "gpu-too-new", "wrong numbers"),
        ("tensorflow-gpu==1.14.0 --cuda 10.0 --card rtx3080", "gpu-too-new", "wrong numbers"),
        ("keras==2.2.4 --card rtx3090", "gpu-too-new", "TensorFlow"),
        ("theano --card A100", "gpu-too-new", "wrong numbers"),
        ("tf==1.12 --card rtx2080", "gpu-too-new", "cuBLAS 9.0"),
        ("tf==1.4 --card V100", "gpu-too-new", "CUDA 8.0 ends at capability 6.x"),
        ("tf==2.4 --card H100", "gpu-too-new", "CUDA 11.0 ends"),
        ("tf==2.20.0 --card 'GeForce RTX 5080 Laptop GPU' --driver 581.29", "gpu-too-new", "PTX"),
        ("tf==2.20 --cuda 12.9 --card rtx5080", "gpu-too-new", "PTX"),
        ("tf==2.14 --card rtx5080", "gpu-too-new", "ends at capability 9.x"),
        ("torch==1.13 --card H100", "gpu-too-new", "8.0, 8.6 only"),
        ("torch==2.4.1+cu118 --card rtx5080", "gpu-too-new", "9.0 only"),
        ("torch --card 15.0", "gpu-too-new", "15.0"),
        ("torch==2.7.0 --cuda 12.8 --card 1080ti", "gpu-too-old", "7.5, 8.0"),
        ("torch==2.16 --card V100", "gpu-too-old", "7.5, 8.0"),
        ("torch==1.12 --card K40m", "gpu-too-old", "3.7"),
        ("torch==2.4 --card K80", "gpu-too-old", "cuDNN 9.1 needs capability 5.0"),
        ("tf==2.3 --card 940MX", "gpu-too-old", "5.2"),
        ("tf==2.17 --card M60", "gpu-too-old", "6.0"),
        ("tf --card 'GTX 480'", "gpu-too-old", "3.0"),
        ("tf==2.9 --driver 450.51.05", "driver-too-old", "450.80.02"),
        ("tf==2.2 --driver 410.104", "driver-too-old", "418.39"),
        ("torch==2.16 --card rtx4090 --driver 575.51.03", "driver-too-old", "580"),
        ("tf==2.15 --card H100 --driver 525.60.13", "driver-too-old", "535.54.03 or later to compile PTX"),
    ],
)
def test_a_gpu_or_driver_that_cannot_work_is_rejected(line, code, said):
    error = failure(line)
    assert error.code == code
    assert said in error.message


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("torch==1.10.0 --cuda 11.3 --card rtx4090 --driver 535", "NVRTC of CUDA 11.3 does not support"),
        ("tf==2.2 --driver 418.87", "XLA needs driver 450.80.02"),
        ("tf==2.9 --card K80 --driver 535", "needs 470 or earlier"),
        ("tf==2.9 --card rtx4090 --driver 470", "too old for the RTX 4090"),
        ("tf==1.12.3 --card K80", "capability 3.7 alone"),
        ("tf==2.2.0rc3", "2.2.0 instead of 2.2.0rc3"),
    ],
)
def test_a_doubtful_pairing_gets_a_warning(line, warning):
    assert any(warning in text for text in plan(line).warnings)


@pytest.mark.parametrize("line", ["tf==2.9 --card rtx4090 --driver 535", "torch==2.4 --card A100", "jax --gpu"])
def test_a_sound_pairing_gets_none(line):
    assert plan(line).warnings == ()


def test_with_no_gpu_the_plan_says_what_it_supports():
    found = plan("tf==2.15 --gpu")
    why = " ".join(reason.text for reason in found.why)
    assert found.fit is None
    assert "supports Maxwell (5.0) to Ada (8.9), and also Hopper (9.0) by compiling PTX" in why
    assert "525.60.13 or later (535.54.03 to compile PTX)" in why
    assert (found.environment.gpu.driver_cuda, plan("tf==2.2 --gpu").environment.gpu.driver_cuda) == ("12.0", "10.1")


def machine(*capabilities, driver="580.65.06", wsl=False):
    return Machine(tuple(Gpu(f"card {capability}", capability) for capability in capabilities), driver, wsl)


@pytest.mark.parametrize("options", ["--card any", "--card rtx2060", "--driver 535"])
def test_this_machine_counts_only_when_the_request_names_no_hardware(options):
    assert plan("tf==2.9 --gpu", machine("9.0")).environment.gpu.cuda == "11.8"
    assert plan(f"tf==2.9 --gpu {options}", machine("9.0")).environment.gpu.cuda == "11.2"


def test_several_gpus_get_one_plan_that_fits_all():
    assert plan("torch --gpu", machine("8.9", "6.1")).environment.gpu.cuda == "12.6"
    assert plan("tf==2.9 --gpu", machine("8.0", "9.0")).fit == "jit"


@pytest.mark.parametrize(("line", "left_out"), [("torch==2.4 --gpu", "3.5"), ("tf==1.15 --gpu", "8.6")])
def test_a_gpu_that_no_common_plan_supports_is_left_out_with_a_warning(line, left_out):
    assert f"does not support the card {left_out}" in plan(line, machine("3.5", "8.6", driver="535.1")).warnings[0]


def test_windows_drivers_have_their_own_floors():
    assert plan("tf==2.16 --gpu", machine("8.9", driver="526.98")).fit == "native"
    assert "527.41" in failure("tf==2.16 --gpu", machine("8.9", driver="526.98", wsl=True)).message


def test_keras_takes_another_back_end_where_tensorflow_cannot_use_the_gpu():
    assert plan("keras --card rtx5090").environment.variables == {"KERAS_BACKEND": "jax"}


@pytest.mark.parametrize(
    ("line", "here", "said"),
    [
        ("tf==2.9 --gpu", machine("8.9"), None),
        ("tf==2.9 --gpu", machine("8.8"), None),
        ("tf==2.9 --gpu", machine("9.0", "7.5"), None),
        ("tf==2.9 --gpu", Machine(), None),
        ("tf==2.9", machine("12.0", driver="390.1"), None),
        ("tf==2.9 --gpu", machine("9.0"), "supports Kepler (3.5) to Ada (8.9)"),
        ("tf==2.9 --gpu", machine("7.5", driver="440.33"), "450.80.02"),
        ("tf==2.15 --gpu", machine("8.0", driver="525.60.13"), None),
        ("tf==2.15 --gpu", machine("9.0", driver="525.60.13"), "535.54.03"),
    ],
)
def test_an_environment_planned_elsewhere_is_held_against_this_machine(line, here, said):
    found = incompatibility(plan(line).environment, here, matrix())
    assert said in found if said else found is None
