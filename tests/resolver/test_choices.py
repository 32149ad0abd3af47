"""Releases, Pythons, dates and packages."""

from datetime import date

import pytest
from planning import failure, matrix, plan

from envbuild.ci.matrix.check import devices_of
from envbuild.model.lock_spec import CudaPart, SourceRelease


@pytest.mark.parametrize(
    ("line", "name", "cudnn"),
    [
        ("tf==2.9", "tf2.9.3-cpu-py3.10", None),
        ("tf==2.9 --gpu", "tf2.9.3-cuda11.2-py3.10", "8.1"),
        ("tf==2.9.0 --gpu --python 3.7", "tf2.9.0-cuda11.2-py3.7", "8.1"),
        ("tf==2.10 --gpu", "tf2.10.1-cuda11.2-py3.10", "8.1"),
        ("tf==2.1 --gpu", "tf2.1.4-cuda10.1-py3.7", "7.6"),
        ("tf==1 --gpu", "tf1.15.5-cuda10.0-py3.7", "7.6"),
        ("tf==2.5 --python 3.6", "tf2.5.2-cpu-py3.6", None),
        ("tf --python 3.7", "tf2.11.0-cpu-py3.7", None),
        ("tensorflow-gpu==1.12", "tf1.12.0-cuda9.0-py3.6", "7.4"),
        ("tensorflow-gpu==1.7", "tf1.7.1-cuda9.0-py3.6", "7.0"),
        ("tensorflow-gpu==1.4", "tf1.4.1-cuda8.0-py3.6", "6.0"),
        ("tf==2.4 --gpu", "tf2.4.4-cuda11.0-py3.8", "8.0"),
        ("tf==2.12 --gpu", "tf2.12.1-cuda11.8-py3.11", "8.6"),
        ("tensorflow[and-cuda]==2.15.0", "tf2.15.0-cuda12.2-py3.11", "8.9"),
        ("torch==1.12 --gpu", "torch1.12.1-cuda10.2-py3.10", "7.6"),
        ("torch==1.12.1+cu113", "torch1.12.1-cuda11.3-py3.10", "8.3"),
        ("torch==2.4 --cuda 11", "torch2.4.1-cuda11.8-py3.12", "9.1"),
        ("torch==2.11 --gpu --card any", "torch2.11.0-cuda13.0-py3.14", "9.19"),
        ("torchvision==0.14.1 --gpu", "torch1.13.1-vision-cuda11.7-py3.10", "8.5"),
        ("jax==0.4.25 --gpu", "jax0.4.25-cuda12.3-py3.12", "8.9"),
        ("jax==0.8 --gpu", "jax0.8.3-cuda12.9-py3.14", "9.10"),
        ("jax[cuda13]==0.8", "jax0.8.3-cuda13.0-py3.14", "9.12"),
        ("keras==2.9", "tf2.9.1-keras2.9.0-cpu-py3.10", None),
        ("keras==1.1.0", "keras1.1.0-theano0.8.2-cpu-py3.6", None),
        ("keras theano --gpu", "keras2.3.1-theano1.0.5-cuda10.0-py3.8", "7.6"),
        ("keras==3.16 torch==2.16", "torch2.16.0-keras3.16.0-cpu-py3.14", None),
        ("tf==2.19 torch==2.7 --gpu", "tf2.19.1-torch2.7.1-cuda12.6-py3.12", "9.5"),
        ("tf==2.9 torch --gpu", "tf2.9.3-torch1.13.1-cuda11.7-py3.10", "8.5"),
        ("tf==2.22 torch==2.14 --gpu", "tf2.22.0-torch2.14.1-cuda12.6-py3.14", "9.10"),
        ("torch==2.12 jax==0.10 --gpu", "torch2.12.1-jax0.10.2-cuda13.0-py3.14", "9.20"),
    ],
)
def test_a_request_gets_its_environment(line, name, cudnn):
    environment = plan(line).environment
    assert (environment.name, environment.gpu and environment.gpu.cudnn) == (name, cudnn)


def test_the_whole_lock_spec_of_tensorflow_2_9():
    lock_spec = plan("tf==2.9 --gpu").lock_spec
    assert lock_spec.requirements == ("tensorflow==2.9.3",)
    assert lock_spec.as_of == date(2023, 2, 14)
    assert {"numpy<2", "protobuf<3.21"} <= set(lock_spec.constraints)
    assert lock_spec.cuda_parts == (
        CudaPart("conda-forge", "cudatoolkit", "11.2.2"),
        CudaPart("conda-forge", "cudnn", "8.1.0.77"),
        CudaPart("pypi", "nvidia-cuda-nvcc-cu11", "11.8.89", ("compiler",)),
    )
    assert SourceRelease("termcolor", "1.1.0") in lock_spec.source_releases


@pytest.mark.parametrize(
    ("line", "pins", "index"),
    [
        ("tf==1.15 --gpu", ["tensorflow-gpu==1.15.5"], None),
        ("tf==2.0", ["tensorflow==2.0.4"], None),
        ("tf==2.1", ["tensorflow-cpu==2.1.4"], None),
        ("torch==2.4", ["torch==2.4.1+cpu"], "cpu"),
        ("torch==1.12.1+cu102", ["torch==1.12.1"], None),
        ("torch==1.12.1+cu113 torchaudio", ["torch==1.12.1+cu113", "torchaudio==0.12.1"], "cu113"),
        ("torch==1.0.1 torchvision==0.2.1 --gpu", ["torch==1.0.1", "torchvision==0.2.1"], None),
        ("torch==1.1 torchvision --gpu", ["torch==1.1.0", "torchvision==0.3.0"], None),
        ("torch==1.1 --cuda 10.0", ["torch==1.1.0"], "cu100"),
        ("jax==0.5.2 --gpu", ["jax==0.5.2", "jaxlib==0.5.1", "jax-cuda12-plugin==0.5.1"], None),
    ],
)
def test_the_right_package_is_pinned(line, pins, index):
    lock_spec = plan(line).lock_spec
    assert (list(lock_spec.requirements[: len(pins)]), lock_spec.pytorch_build) == (pins, index)


def every_plan(device):
    for name, framework in matrix().frameworks.items():
        for release in framework.releases if name != "keras" else framework.releases[::6]:
            if (device == "--gpu") in devices_of(name, framework, release):
                yield plan(f"{name}=={release.version} {device}")


def test_no_cpu_plan_has_cuda():
    for found in every_plan("--cpu"):
        assert (found.environment.gpu, found.lock_spec.cuda_parts) == (None, ())
        assert not [need for need in found.lock_spec.requirements if "nvidia" in need or "cuda" in need]


def test_every_gpu_plan_pins_the_cuda_that_it_reports_once_and_xla_has_ptxas():
    for found in every_plan("--gpu"):
        lock_spec, gpu = found.lock_spec, found.environment.gpu
        packages = [f"{part.name}=={part.version}" for part in lock_spec.cuda_parts if "libraries" in part.take]
        packages += lock_spec.requirements
        first = found.environment.frameworks[0]
        cudnn = [package.partition("==")[2] for package in packages if "cudnn" in package]
        runtime = [
            package for package in packages if package.startswith(("cudatoolkit", "cuda-cudart", "nvidia-cuda-run"))
        ]
        assert len(runtime) == (first.name != "torch")
        assert len(cudnn) == (len(runtime) if gpu.cudnn else 0)
        assert all(version.startswith(f"{gpu.cudnn}.") for version in cudnn)
        assert all(f"=={gpu.cuda}." in package or gpu.cuda.replace(".", "-") in package for package in runtime)
        if first.name == "jax" or (first.name, first.version[0]) == ("tensorflow", "2"):
            compilers = [part for part in lock_spec.cuda_parts if "compiler" in part.take]
            assert len(compilers + [need for need in lock_spec.requirements if "nvcc" in need]) == 1
        assert all(need.partition("==")[0] in lock_spec.undated for need in lock_spec.requirements if "nvidia" in need)


def test_a_guest_of_torch_adds_only_what_torch_lacks():
    lock_spec = plan("tf==2.19 torch==2.7 --gpu").lock_spec
    assert [need for need in lock_spec.requirements if "nvidia" in need] == [
        "nvidia-nccl-cu12",
        "nvidia-cuda-nvcc-cu12==12.6.*",
    ]
    assert "nvidia-cufft-cu11==10.9.0.58" in plan("tf==2.11 torch==1.13 --gpu").lock_spec.requirements
    assert "nvidia-cufft-cu11==10.9.0.58" not in plan("torch==1.13 --gpu").lock_spec.requirements


def test_the_order_of_specs_decides_only_the_back_end():
    assert plan("torch==2.7 tf==2.19 --gpu").lock_spec == plan("tf==2.19 torch==2.7 --gpu").lock_spec
    for first, second in (("jax", "torch"), ("torch", "jax")):
        environment = plan(f"keras {first} {second}").environment
        assert environment.variables == {"KERAS_BACKEND": first}
        assert [framework.backend for framework in environment.frameworks] == [None, None, first]


def test_theano_gets_its_compilers_and_on_a_gpu_headers_and_pygpu():
    lock_spec = plan("theano==1.0.5 --gpu").lock_spec
    assert ("g++" in lock_spec.debian, lock_spec.conda) == (True, ("pygpu=0.7.6",))
    assert CudaPart("conda-forge", "cudnn", "7.6.5.32", ("libraries", "headers")) in lock_spec.cuda_parts
    assert "device=cuda" in lock_spec.environment.variables["THEANO_FLAGS"]
    assert "device=cpu" in plan("theano==1.0.5").environment.variables["THEANO_FLAGS"]


def test_early_keras_on_tensorflow_is_offered_the_theano_that_it_declares():
    for line in ("tf==1.2 keras", "keras==2.0.7"):
        assert "theano" in [release.name for release in plan(line).lock_spec.source_releases]


@pytest.mark.parametrize(
    "line", ["torch==2.4", "torch theano", "torch==1.12 --card rtx4090", "tf==1.10 --gpu", "keras==2.2.4 --gpu"]
)
def test_a_plan_from_a_source_that_was_never_reached_says_so_and_offers_another(line):
    found = plan(line)
    assert any("never the real one" in warning for warning in found.warnings)
    assert found.alternatives
    for other in map(plan, found.alternatives):
        assert not other.alternatives
        assert other.lock_spec.pytorch_build is None
        assert not [part for part in other.lock_spec.cuda_parts if part.source.startswith("nvidia")]


@pytest.mark.parametrize(("card", "offered"), [('"GTX 765M"', "1.0.5"), ('"GT 710" --driver 384.98', "0.8.2")])
def test_theano_on_cuda_8_says_what_is_missing_and_offers_what_can_be_built_for_that_gpu(card, offered):
    found = plan(f"keras==1.1.0 theano==0.8.2 --card {card}")
    assert "gcc 5" in found.missing
    assert f"theano=={offered}" in found.alternatives[0].specs
    assert (plan(found.alternatives[0]).fit, plan(found.alternatives[0]).missing) == ("native", None)


@pytest.mark.parametrize(
    ("line", "code", "said", "first_alternative"),
    [
        ("tf==2.99", "unknown-version", "envbuild matrix refresh", None),
        ("tf==2.9.7", "unknown-version", "2.9.0, 2.9.1, 2.9.2, 2.9.3", "tf==2.9.3 --cpu"),
        ("torch==0.4.1 --gpu", "unknown-version", "are 1.0 to 1.13, 2.0 to", "torch==1.0.1 --gpu"),
        ("jax==0.4.20", "unknown-version", "0.4.22", "jax==0.4.22 --cpu"),
        ("keras==2.5", "unknown-version", "2.0 to 2.4, 2.6 to 2.15", "keras==2.6.0 --cpu"),
        ("tf==2.9 --python 3.11", "no-wheel-for-python", "3.7 to 3.10", "tf==2.9 --cpu"),
        ("tf==1.15 --python 2.7", "no-wheel-for-python", "supplies Python 3.6", "tf==1.15 --cpu"),
        ("torch==1.13 torchvision --python 3.11", "no-wheel-for-python", "with torchvision", None),
        ("tf==2.4 --cuda 11.2", "conflict", "supports CUDA 11.0, not 11.2", "tf==2.4 --gpu"),
        ("tf==2.9 torch==1.12 --gpu", "conflict", "inside its wheel", "tf==2.9 torch==1.13.1 --gpu"),
        ("tf==2.19 torch==2.16 --gpu", "conflict", "pins CUDA 13.2", "tf==2.19 torch==2.10.0 --gpu"),
        ("tf==1.15 jax", "conflict", "Python 3.6 to 3.7", None),
        ("tf==2.13 torch==2.4", "conflict", "typing-extensions", None),
        ("tf==2.16 jax==0.6", "conflict", "ml-dtypes", None),
        ("keras==2.9 tf==2.10", "conflict", "runs on TensorFlow 2.9", "keras==2.9 tf==2.9.3 --cpu"),
        ("keras==2.3 torch", "conflict", "TensorFlow or Theano only", None),
        ("torch==2.4 torchvision==0.13", "conflict", "torchvision 0.19.1", "torch==2.4.1 torchvision --cpu"),
    ],
)
def test_an_error_names_the_cause_and_the_nearest_request(line, code, said, first_alternative):
    error = failure(line)
    assert (error.code, error.exit_status) == (code, 3)
    assert said in error.message
    assert error.alternatives
    assert first_alternative in (None, error.alternatives[0].as_command().removeprefix("envbuild make "))


def test_an_old_unknown_version_does_not_send_people_to_refresh():
    assert "refresh" not in failure("tf==0.12").message


@pytest.mark.parametrize(
    ("release", "python"),
    [("2.0", "3.10"), ("2.2", "3.11"), ("2.3", "3.11"), ("2.5", "3.12"), ("2.6", "3.13"), ("2.9", "3.13")],
)
def test_torch_2_has_a_compiler_and_a_python_for_torch_compile(release, python):
    found = plan(f"torch=={release} --gpu")
    assert (found.environment.python, found.lock_spec.debian) == (python, ("g++",))
    assert not any("cannot compile" in warning for warning in found.warnings)


def test_a_python_on_which_torch_compile_refuses_is_given_with_a_warning():
    assert "cannot compile models on Python 3.12" in plan("torch==2.3 --gpu --python 3.12").warnings[0]
