"""Each framework's scripts, in the smallest real image that has it. TensorFlow's run in the tests of `make`."""

import pytest

pytestmark = [pytest.mark.engine, pytest.mark.network]

REQUESTS = {
    "theano==0.8.2": ["theano"],
    "jax keras": ["jax", "keras"],
    "torch==1.0 --gpu --card any": ["torch"],  # PyPI has no CPU build
}


@pytest.mark.parametrize(("words", "trained"), REQUESTS.items(), ids=list(REQUESTS))
def test_it_trains_and_is_timed(envbuild, new_tag, words, trained):
    image = new_tag()
    made = envbuild("make", *words.split(), "--tag", image, "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    passed = [check["name"] for check in made.json["checks"] if check["status"] == "passed"]
    assert [name for name in passed if name.endswith(".train-cpu")] == [f"{name}.train-cpu" for name in trained]

    timed = envbuild("bench", image, "--seconds", "0.01", "--json")
    assert timed.returncode == 0, timed.stdout + timed.stderr
    assert timed.json["framework"].startswith(trained[0])
