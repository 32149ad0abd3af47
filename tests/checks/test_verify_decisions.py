"""Verification levels and the GPU stage, with a fake target that returns what the scripts would. No GPU is needed."""

from dataclasses import replace

import msgspec
import pytest
from target_double import A10, B200, GPU, LOSSES, MATRIX, T4, Double, checks, image_lock, verify_double, verify_target

from envbuild.errors import BadInput
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock import Lock, LockedFile
from envbuild.model.machine import Gpu, Machine


def test_training_on_a_gpu_names_the_gpu_and_the_time_lost():
    rounded = [loss * 1.003 for loss in LOSSES]
    report = verify_target(Double((A10,), on_gpu={"losses": rounded}))
    assert (report.level, report.card, report.warnings) == ("gpu", "NVIDIA A10", ())
    assert "first-use compilation took 4.0 s" in checks(report)["torch.train-gpu"].detail


@pytest.mark.parametrize(
    ("double", "cause"),
    [
        ({"on_gpu": {"device": "cpu"}}, "fell back to the CPU"),
        ({"on_gpu": {"device": "/device:GPU:0 /device:CPU:0"}}, "fell back to the CPU"),
        ({"on_gpu": {"device": ""}}, "fell back to the CPU"),
        (
            {"on_gpu": {"losses": [LOSSES[0], *(loss * 0.9 for loss in LOSSES[1:])]}},
            "wrong numbers: the loss at step 2",
        ),
        ({"on_gpu": {"losses": [*LOSSES[:19], LOSSES[19] * 1.05]}}, "wrong numbers: the loss at step 20"),
        ({"on_gpu": {"losses": [*LOSSES[:5], *[float("nan")] * 15]}}, "the loss is nan at step 6"),
        ({"on_gpu": {"losses": [LOSSES[0]] * 20}}, "did not reduce the loss"),
        ({"gpu_error": "RuntimeError: no kernel image is available"}, "no kernel image"),
    ],
)
def test_a_gpu_run_that_is_not_right_fails(double, cause):
    report = verify_target(Double((A10,), **double))
    assert (report.level, [check.name for check in report.failures]) == ("failed", ["torch.train-gpu"])
    assert cause in report.failures[0].detail


def test_without_a_gpu_the_step_is_skipped_or_if_required_failed():
    ready, required = verify_target(Double()), verify_target(Double(), require_gpu=True)
    assert (ready.level, checks(ready)["gpu"].status, ready.card) == ("gpu-ready", "skipped", None)
    assert (required.level, [check.name for check in required.failures]) == ("failed", ["gpu"])


@pytest.mark.parametrize(
    ("visible", "asked", "device", "name"),
    [(None, None, "1", A10.name), ("4,GPU-ab,6", None, "GPU-ab", A10.name), (None, T4, "2", T4.name)],
)
def test_of_several_gpus_one_that_fits_is_used(visible, asked, device, name):
    double = Double((B200, A10, T4), inventory={"visible_devices": visible})
    assert verify_target(double, requested_gpu=asked).card == name
    assert double.devices == ["-1", device]


def test_a_gpu_that_the_binaries_lack_fails_without_being_tried():
    double = Double((B200,))
    assert [check.name for check in verify_target(double).failures] == ["torch.card"]
    assert double.devices == ["-1"]


def test_a_gpu_newer_than_nvrtc_is_a_warning():
    report = verify_target(Double(), requested_gpu=Gpu("RTX 4090", "8.9"))
    assert report.level == "gpu-ready"
    assert "NVRTC does not support compute capability 8.9" in report.warnings[0]


def test_a_broken_driver_is_a_warning():
    driver = {"path": "/usr/lib/libcuda.so.1", "status": 803, "error": "cuInit gave 803"}
    report = verify_target(Double(inventory={"driver": driver}))
    assert report.level == "gpu-ready"
    assert "cuInit gave 803" in report.warnings[0]


@pytest.mark.parametrize(
    ("double", "options", "level", "failed"),
    [
        ({"cuda_build": False}, {}, "cpu", []),
        ({"cuda_build": False, "cards": (A10,)}, {}, "cpu", []),
        ({"cuda_build": False}, {"requested_gpu": A10}, "failed", ["torch.gpu-build"]),
        ({"libraries_installed": False}, {}, "cpu", []),
        ({"libraries_installed": False, "cards": (A10,)}, {}, "failed", ["torch.libraries", "torch.cudnn"]),
    ],
)
def test_whether_an_environment_without_a_lock_is_meant_for_a_gpu(double, options, level, failed):
    report = verify_target(Double(**double), **options)
    assert (report.level, [check.name for check in report.failures]) == (level, failed)
    assert bool(report.warnings) == (level == "cpu" and double != {"cuda_build": False})


def test_windows_trains_and_skips_the_binary_checks():
    report = verify_target(Double((A10,), system="Windows"))
    skipped = {check.name for check in report.checks if check.status == "skipped"}
    assert report.level == "gpu"
    assert {"torch.libraries", "torch.cudnn", "torch.architectures", "torch.card", "driver-stub"} <= skipped
    assert "Most GPU checks were skipped" in verify_target(Double(system="Windows")).warnings[0]


def test_keras_with_its_back_end_missing_fails():
    report = verify_target(Double(inventory={"modules": ["torch", "keras"], "distributions": {"keras": ["3.7.0"]}}))
    assert "tensorflow, is not installed" in checks(report)["keras.import"].detail


def test_no_framework_is_bad_input():
    with pytest.raises(BadInput, match="has none of TensorFlow"):
        verify_target(Double(inventory={"modules": ["jax"]}))


def verify_locked(machine, *, gpu=GPU, **options):
    report, opened = verify_double(Double(), machine, image_lock(gpu), **options)
    return report, [container["gpu"] for container in opened]


def test_an_image_gets_the_machines_gpu():
    report, opened = verify_locked(Machine((A10,), "535.54"))
    assert (report.level, report.card, opened) == ("gpu", A10.name, [False, True])


@pytest.mark.parametrize(
    ("machine", "refusal", "warning"),
    [
        (Machine((B200,), "580.65"), None, "NVIDIA B200"),
        (Machine((T4,), "440.33"), None, "needs driver 450.80.02"),
        (Machine(problem="Driver/library version mismatch"), "no GPU", "version mismatch"),
        (Machine((A10,), "535.54"), "could not select device driver", "Container Toolkit"),
    ],
)
def test_a_gpu_that_cannot_be_used_counts_as_none_and_is_reported(machine, refusal, warning):
    report, _ = verify_locked(machine, refusal=refusal)
    assert (report.level, checks(report)["gpu"].status) == ("gpu-ready", "skipped")
    assert warning in report.warnings[0]
    assert verify_locked(machine, refusal=refusal, require_gpu=True)[0].level == "failed"


def test_a_gpu_that_has_the_code_but_is_not_in_the_plan_is_skipped():
    report, _ = verify_locked(Machine((T4, A10), "535.54"), gpu=replace(GPU, native=("8.0", "8.6")))
    assert (report.level, report.card) == ("gpu", A10.name)


def test_a_gpu_that_the_matrix_has_not_heard_of_goes_by_its_major():
    assert verify_locked(Machine((Gpu("Next", "8.8"),), "535.54"))[0].level == "gpu"


@pytest.mark.parametrize(
    ("installed", "detail"),
    [
        ({"torch": ["2.0.1+cu117"], "numpy": ["1.21.0"]}, "2 packages match the lock"),
        ({"torch": ["2.0.1"], "numpy": ["1.24.0"]}, "numpy is 1.24.0, not 1.21"),
        ({"torch": ["2.0.1", "2.1.0"], "numpy": ["1.21.0"]}, "torch is 2.1.0, not 2.0.1"),
        ({"numpy": ["1.21.0"]}, "torch 2.0.1 is not installed"),
    ],
)
def test_versions_are_compared_with_the_topmost_layer(installed, detail):
    def wheel(name, version, take=()):
        return LockedFile(name, version, "pypi", "x.whl", 1, "0" * 64, take)

    layers = {
        "installers": (wheel("uv", "1"),),
        "cuda": (wheel("nvidia-cuda-nvcc-cu11", "11.8", ("compiler",)),),
        "framework": (wheel("torch", "2.0.1"), wheel("numpy", "1.24.0")),
        "packages": (wheel("NumPy", "1.21"),),
    }
    lock = Lock(Environment("torch", (Framework("torch", "2.0.1"),), "3.10"), "0" * 64, {}, layers)
    report = verify_target(Double(inventory={"distributions": installed}), lock=lock)
    assert detail in checks(report)["versions"].detail


def test_the_lock_decides_that_an_image_is_for_the_cpu():
    report, opened = verify_locked(Machine((A10,), "535.54"), gpu=None)
    assert (report.level, report.warnings, opened) == ("cpu", (), [False])
    assert verify_locked(Machine(), gpu=None, require_gpu=True)[0].level == "failed"


def lock_of(*frameworks):
    return Lock(Environment("x", frameworks, "3.10"), "0" * 64, {}, {})


@pytest.mark.parametrize("others", [(), (Framework("torch", "2.0.1"),)])
def test_a_locked_framework_with_no_directory_is_an_error(others):
    with pytest.raises(BadInput, match="no training script for 'abacus'"):
        verify_target(Double(), lock=lock_of(*others, Framework("abacus", "1.0")))


def test_an_installed_framework_that_only_the_matrix_knows_is_an_error():
    matrix = msgspec.structs.replace(MATRIX, frameworks=MATRIX.frameworks | {"abacus": MATRIX.frameworks["jax"]})
    assert verify_target(Double(), matrix).level == "gpu-ready"
    with pytest.raises(BadInput, match="no training script for 'abacus'"):
        verify_target(Double(inventory={"distributions": {"torch": ["2.0.1"], "abacus": ["1.0"]}}), matrix)


@pytest.mark.parametrize("backend", [None, "keras", "torch"])
def test_a_lock_with_nothing_that_trains_fails(backend):
    report = verify_target(Double(), lock=lock_of(Framework("keras", "3.7.0", backend)))
    assert (report.level, [check.name for check in report.failures]) == ("failed", ["keras.import"])
