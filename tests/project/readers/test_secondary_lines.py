"""When a line for CuPy, ONNX Runtime, MXNet, PaddlePaddle or Chainer is a framework, and when only a package."""

import pytest

from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.resolver.planner import plan_request


@pytest.mark.parametrize(
    ("text", "stack", "packages"),
    [
        ("onnxruntime-gpu==1.19.2\ntqdm", ("onnxruntime 1.19.2", "12.2"), ["tqdm"]),
        ("onnxruntime==1.19.2", ("onnxruntime 1.19.2", None), []),
        ("mxnet_cu100==1.5.1", ("mxnet 1.5.1.post0", "10.0"), []),
        ("onnxruntime\npaddlepaddle-gpu==2.4.2.post117", ("paddle 2.4.2", "10.2"), ["onnxruntime"]),
        ("cupy-cuda100==6.2.0\nchainer==6.2.0", ("chainer 6.2.0, cupy 6.2.0", "10.0"), []),
        ("cupy-cuda12x==13.3.0\nonnxruntime-gpu==1.19.2", ("cupy 13.3.0, onnxruntime 1.19.2", "12.2"), []),
        ("torch==2.3.1\ncupy", ("torch 2.3.1, cupy 13.3.0", "12.1"), []),
        ("torch==2.0.1\ncupy>=12", ("torch 2.0.1, cupy 12.1.0", "11.7"), []),
    ],
)
def test_alone_it_is_the_framework_and_a_bare_cupy_always_is(plan, text, stack, packages):
    found = plan(text)
    assert (found.stack, found.packages) == (stack, packages)


@pytest.mark.parametrize("line", ["onnxruntime", "onnxruntime-gpu==1.19.2", "cupy-cuda12x", "mxnet==1.9.1", "paddle"])
def test_beside_another_framework_it_stays_a_package(plan, facts, line):
    found = plan(f"torch==2.4.1\n{line}", gpu=True)
    assert (found.stack, found.packages) == (("torch 2.4.1", "12.1"), [line])
    typed = plan_request(Options(specs=("torch==2.4",), gpu=True, packages=(line,)), facts)
    assert (typed.environment.title, typed.lock_spec.user_packages.packages) == ("torch 2.4.1", (line,))


def test_a_framework_that_a_package_implies_comes_first(plan):
    found = plan("timm\nonnxruntime")
    assert found.stack[0].startswith("torch")
    assert found.packages == ["onnxruntime", "timm"]


def test_a_spec_makes_the_files_line_a_framework(plan):
    found = plan("torch==2.4.1\nonnxruntime-gpu==1.19.2", specs=("onnxruntime",))
    assert (found.stack, found.packages) == (("torch 2.4.1, onnxruntime 1.19.2", "12.1"), [])


def test_condas_cupy_gets_the_wheel_for_the_files_toolkit(plan):
    found = plan("dependencies: [pytorch=1.12.1, cudatoolkit=11.3, cupy=10.6]", "environment.yml")
    assert "cupy-cuda113==10.6.0" in found.plan.lock_spec.requirements


@pytest.mark.parametrize(("text", "options"), [("torch==2.3.1\ncupy", {"cpu": True}), ("torch==2.3.1+cpu\ncupy", {})])
def test_an_image_for_the_cpu_leaves_cupy_out(plan, text, options):
    found = plan(text, **options)
    assert (found.stack, found.packages) == (("torch 2.3.1", None), [])
    assert "needs a GPU" in found.left_out[2]


def test_a_cupy_that_cannot_share_the_frameworks_cuda_is_left_out_with_a_warning(plan):
    found = plan("tensorflow==1.12.0\ncupy==5.2.0")
    assert (found.stack, found.packages) == (("tensorflow 1.12.0", None), [])
    assert found.plan.warnings[0].startswith("requirements.txt:2 is left out: The frameworks cannot share")


def test_a_file_with_only_a_toolkit_is_told_of_cuda_alone(plan):
    with pytest.raises(BadInput, match="no framework, use the spec cuda"):
        plan("dependencies: [cudatoolkit=11.8, numba]", "environment.yml")
    assert plan("dependencies: [cudatoolkit=11.8, numba]", "environment.yml", specs=("cuda",)).stack[1] == "11.8"
