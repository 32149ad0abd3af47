"""Each framework's scripts, in the smallest real image that has it. TensorFlow's run in the tests of `make`."""

import fake_driver
import pytest

from envbuild.checks.target import open_image
from envbuild.checks.training import check_results, train
from envbuild.model.environment import Framework
from envbuild.runtime.engine.client import connect

pytestmark = [pytest.mark.engine, pytest.mark.network]

REQUESTS = {
    "theano==0.8.2": ["theano"],
    "jax keras": ["jax", "keras"],
    "torch==1.0 --gpu --card any": ["torch"],  # PyPI has no CPU build
    "mxnet==1.9": ["mxnet"],
    "paddle==2.6": ["paddle"],
    "chainer==6 --gpu --card any": ["chainer"],  # with CuPy, which only compiles here
}


@pytest.mark.parametrize(("words", "trained"), REQUESTS.items(), ids=list(REQUESTS))
def test_a_framework_trains_and_is_timed(envbuild, new_tag, words, trained):
    image = new_tag()
    made = envbuild("make", *words.split(), "--tag", image, "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    passed = [check["name"] for check in made.json["checks"] if check["status"] == "passed"]
    assert [name for name in passed if name.endswith(".train-cpu")] == [f"{name}.train-cpu" for name in trained]

    timed = envbuild("bench", image, "--seconds", "0.01", "--json")
    assert timed.returncode == 0, timed.stdout + timed.stderr
    assert timed.json["framework"].startswith(trained[0])


def test_onnx_runtime_runs_a_model_and_is_not_said_to_train(envbuild, new_tag):
    image = new_tag()
    made = envbuild("make", "onnxruntime==1.20", "--tag", image)
    assert made.returncode == 0, made.stdout + made.stderr
    assert "cpu: onnxruntime gave the right results on the CPU" in made.stdout
    timed = envbuild("bench", image, "--seconds", "0.01", "--json").json
    assert (timed["work"], len(timed["cpu"]["timings"])) == ("inference", 6)
    assert "this is a CPU environment, which cannot use a GPU" in envbuild("verify", image, "--card", "A100").stdout


def test_cuda_alone_compiles_its_kernel_and_hands_it_to_the_driver(envbuild, new_tag, tmp_path):
    """NVRTC is real. The driver is a fake that computes the result of the kernel on the CPU."""
    image = new_tag()
    made = envbuild("make", "cuda==10.1", "--python", "3.8", "--card", "any", "--tag", image)
    assert made.returncode == 0, made.stdout + made.stderr
    assert "nothing ran on a GPU, and the framework cannot compute without one" in made.stdout

    fake_driver.install(tmp_path, {"Tesla T4": "7.5"})
    with connect() as engine, open_image(engine, image, directory=tmp_path) as target:
        target.host.check_output("cp /work/libcuda.so.1 /usr/lib/")
        run = train(target, Framework("cuda", "10.1"), device="0")["cuda"]
    check = check_results(run, "Tesla T4")
    assert (check.status, len(run.results)) == ("passed", 64), check
