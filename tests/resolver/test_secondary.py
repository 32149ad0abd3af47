"""CuPy, ONNX Runtime, MXNet, PaddlePaddle, Chainer and CUDA alone, as specs."""

import pytest
from planning import failure, matrix, options, plan, why

from envbuild.errors import BadInput
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.machine import Gpu, Machine
from envbuild.resolver.catalog import catalog_rows


@pytest.mark.parametrize(
    ("line", "name", "pin"),
    [
        ("cupy==13.3", "cupy13.3.0-cuda12.4-py3.12", "cupy-cuda12x==13.3.0"),
        ("cupy==13.3 --driver 470", "cupy13.3.0-cuda11.8-py3.12", "cupy-cuda11x==13.3.0"),
        ("cupy-cuda113==9.6", "cupy9.6.0-cuda11.3-py3.9", "cupy-cuda113==9.6.0"),
        ("cupy==9.6 --card A100 --driver 470.82", "cupy9.6.0-cuda11.3-py3.9", "cupy-cuda113==9.6.0"),
        ("cuda --driver 535.104 --python 3.12", "cuda12.2-py3.12", "nvidia-cuda-nvrtc-cu12==12.2.140"),
        ("torch==2.3 cupy", "torch2.3.1-cupy13.3.0-cuda12.1-py3.11", "cupy-cuda12x==13.3.0"),
        ("tf==2.9 cupy", "tf2.9.3-cupy11.5.0-cuda11.2-py3.10", "cupy-cuda11x==11.5.0"),
        ("onnxruntime==1.18", "onnxruntime1.18.1-cpu-py3.12", "onnxruntime==1.18.1"),
        ("onnxruntime-gpu==1.18", "onnxruntime1.18.1-cuda11.8-py3.12", "onnxruntime-gpu==1.18.1"),
        ("torch==2.4 onnxruntime-gpu", "torch2.4.1-onnxruntime1.20.0-cuda12.1-py3.12", "onnxruntime-gpu==1.20.0"),
        ("mxnet==1.9 --gpu", "mxnet1.9.1-cuda11.2-py3.10", "mxnet-cu112==1.9.1"),
        ("mxnet-cu101==1.6.0", "mxnet1.6.0.post0-cuda10.1-py3.8", "mxnet-cu101==1.6.0.post0"),
        ("mxnet==1.6.0", "mxnet1.6.0-cpu-py3.8", "mxnet==1.6.0"),
        ("paddle==2.6", "paddle2.6.2-cpu-py3.12", "paddlepaddle==2.6.2"),
        ("paddlepaddle-gpu", "paddle2.6.2-cuda11.8-py3.12", "paddlepaddle-gpu==2.6.2"),
        ("chainer==7", "chainer7.8.1-cpu-py3.8", "chainer==7.8.1"),
        ("chainer==6 --gpu", "chainer6.7.0-cupy6.7.0-cuda10.1-py3.8", "cupy-cuda101==6.7.0"),
        ("chainer --card A100", "chainer7.8.1-cupy7.8.0-cuda11.0-py3.8", "cupy-cuda110==7.8.0"),
        ("cuda==12.4.1 --python 3.12", "cuda12.4-py3.12", "nvidia-cuda-nvrtc-cu12==12.4.127"),
    ],
)
def test_a_request_gets_the_package_for_its_cuda(line, name, pin):
    found = plan(line)
    assert found.environment.name == name
    assert pin in found.lock_spec.requirements


@pytest.mark.parametrize(
    ("line", "cause", "offered"),
    [
        ("onnxruntime==1.8 --gpu", "for the CPU only", ["onnxruntime==1.11.1 --gpu", "onnxruntime==1.8 --cpu"]),
        ("paddle==2.5", "only the GPU build", ["paddle==2.6.2 --cpu", "paddle==2.5 --gpu"]),
        ("onnxruntime==1.32 --card B200", "has code for capabilities", ["onnxruntime==1.28.0 --gpu --card B200"]),
        ("cuda==11.4", "no release", ["cuda==11.5 --gpu"]),
    ],
)
def test_an_error_offers_what_resolves(line, cause, offered):
    refusal = failure(line)
    assert cause in refusal.message
    assert [other.as_command().removeprefix("envbuild make ") for other in refusal.alternatives] == offered
    assert all(plan(other).environment for other in refusal.alternatives)


@pytest.mark.parametrize(("line", "said"), [("cupy --cpu", "asks for a GPU"), ("torch cuda==12.4", "--cuda 12.4")])
def test_a_request_that_contradicts_itself(line, said):
    assert isinstance(error := failure(line), BadInput)
    assert said in error.message


def test_beside_a_wheel_with_cuda_inside_it_cupy_gets_the_same_toolkit_and_no_second_cudnn():
    found = plan("torch==1.12 cupy")
    assert [(part.name, part.version) for part in found.lock_spec.cuda_parts] == [("cudatoolkit", "10.2.89")]
    assert "cannot load the bundled libraries" in why(found)
    assert "inside its wheel" in failure("torch==1.12 mxnet==1.9 --gpu").message


def test_cuda_alone_takes_todays_packages_and_the_users_own_cudnn():
    found = plan("cuda==12.4 --with nvidia-cudnn-cu12==9.1.0.70")
    assert found.lock_spec.as_of >= matrix().frameworks["torch"].releases[-1].date
    assert "nvidia-cudnn-cu12==9.1.0.70" in found.lock_spec.requirements
    assert (found.warnings, found.environment.variables["CUDA_VERSION"]) == ((), "12.4")


def test_what_makes_ptx_needs_the_toolkits_own_driver():
    assert "cannot compile its PTX" in plan("cuda==12.4 --driver 535").warnings[0]
    environment = plan("cupy-cuda113==9.6").environment
    assert (environment.gpu.driver, environment.gpu.driver_cuda) == ("465.19.01", "11.3")
    assert "needs driver 465.19.01" in incompatibility(environment, Machine((Gpu("A100", "8.0"),), "460.91"), matrix())


def test_old_paddle_needs_an_older_base():
    found = plan("paddle==2.2 --gpu")
    assert "--base debian:11" in found.missing
    assert found.alternatives[0].specs == ("paddle==2.5.2",)
    assert plan("paddle==2.2 --gpu --base debian:11").missing is None


def test_what_cannot_be_built_is_not_offered():
    assert not any(plan(other).missing for other in failure("torch==2.0 paddle==2.5.2 --gpu").alternatives)


def test_list_shows_releases_for_the_cpu_alone_unless_a_gpu_is_named():
    def listed(line):
        return {row.release.version: bool(row.gpu) for row in catalog_rows(matrix(), options(line))}

    assert listed("paddle>=2.6,<3.1") == {"3.0.0": False, "2.6.2": True}
    assert listed("paddle>=2.6,<3.1 --card A100") == {"2.6.2": True}
