"""Specs and options as people type them."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import failure, matrix, options, plan, why

from envbuild.errors import EnvbuildError
from envbuild.model.options import Options
from envbuild.resolver.parse import to_options
from envbuild.resolver.planner import plan_request


@pytest.mark.parametrize(
    "line",
    [
        "TensorFlow==2.9",
        "tf=2.9",
        "tf == 2.9",
        "tf =2.9",
        "'tf == 2.9'",
        "tf==2.9.*",
        "tf==2.9.x",
        "tf==v2.9",
        "tf tf==2.9",
    ],
)
def test_spellings_of_one_request(line):
    assert replace(options(line), options=None) == replace(options("tf==2.9"), options=None)


@pytest.mark.parametrize(
    ("spec", "version"),
    [
        ("tf<=2.9", "2.9.3"),
        ("tf<2.9", "2.8.4"),
        ("tf>2.9,<2.11", "2.10.1"),
        ("tf~=2.9.1", "2.9.3"),
        ("tf<2.11,!=2.10", "2.9.3"),
        ("tf==2.15.0.post1", "2.15.0.post1"),
        ("tf==2.9rc1", "2.9.0"),
        ("torch==1.0.1.post2", "1.0.1"),
    ],
)
def test_two_parts_stand_for_the_whole_minor(spec, version):
    assert plan(f"'{spec}'").environment.frameworks[0].version == version


@pytest.mark.parametrize(
    ("line", "gpu", "cuda"),
    [
        ("tf", False, None),
        ("tf --card any", False, None),
        ("tensorflow_gpu", True, None),
        ("tf --card T4", True, None),
        ("tf --driver 535", True, None),
        ("tf --cpu --card T4", False, None),
        ("torch==2.4+cpu", False, None),
        ("torch==1.0.1+cu80", True, "8.0"),
        ("torch==2.4+cu118 --cuda 11", True, "11.8"),
        ("torch --cuda cu121", True, "12.1"),
        ("torch --cuda 11.8.0", True, "11.8"),
        ("jax[cuda12_pip]", True, "12"),
    ],
)
def test_what_implies_a_gpu(line, gpu, cuda):
    assert (options(line).gpu, options(line).cuda) == (gpu, cuda)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "Name a framework"),
        ("caffe==1.0", "knows tensorflow, torch, jax, keras, theano"),
        ("tensorflw==2.9", "Did you mean tensorflow"),
        ("tf2.9", "Did you mean tf==2.9?"),
        ("tensorflow-2.9", "Did you mean tensorflow==2.9?"),
        ("torch@2.4", "Did you mean torch==2.4?"),
        ("tf 2.9", "Join a version to its framework"),
        ("torch numpy", "use --with"),
        ("tf python==3.8", "Write --python 3.8."),
        ("tf cudatoolkit=11.2", "Write --cuda 11.2."),
        ("tf gpu", "Write --gpu."),
        ("jax jaxlib", "Leave it out"),
        ("tf --apt 'git curl'", "--apt git --apt curl"),
        ("tf==", "malformed version"),
        ("tf==two", "malformed version"),
        ("tf==2..9", "malformed version"),
        ("'tf=>2.9'", "malformed version"),
        ("tf~=2", "malformed version"),
        ("'tf==2.9;rm'", "malformed version"),
        ("tf==2.9 tf==2.10", "Ask for one version"),
        ("jax[tpu]", "extra [tpu]"),
        ("torch==2.4.1+rocm6.1", "build +rocm6.1"),
        ("tf --gpu --cpu", "Keep one"),
        ("tensorflow-cpu --gpu", "Keep one"),
        ("tf --cpu --cuda 11.2", "Keep one"),
        ("torch==2.4.1+cu118 --cuda 12.1", "different CUDA versions"),
        ("tf --python 310", "--python 3.10"),
        ("tf --cuda latest", "--cuda 11.8"),
        ("tf --driver 12.2", "--driver 535"),
        ("tf --card ''", "not an NVIDIA GPU"),
        ("tf --as-of yesterday", "--as-of 2023-06-30"),
        ("tf --with 'a b'", "not a Python requirement"),
        ("tf==" + "9" * 5000, "over 2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_the_cause_and_the_right_form(line, said):
    error = failure(line)
    assert error.code == "bad-input"
    assert said in error.message


PIECES = ["tf", "torch", "keras", "torchvision", "==", ">", "<=", "~=", "!=", ",", "2", ".", "9", "*", "+cu113", "rc1"]
PIECES += [" ", "[", "]", "-", "post1", "!", "٣", "²", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), st.none() | st.text(max_size=8))
def test_any_words_give_a_plan_or_an_error_of_ours(words, card):
    try:
        found = plan_request(Options(specs=(words,), card=card), matrix())
    except EnvbuildError as error:
        assert error.exit_status in (2, 3)
    else:
        assert found.environment.frameworks


@pytest.mark.parametrize(
    "line",
    [
        'envbuild make "tf>=2.9,<2.12" keras --gpu --python 3.9 --cuda 11 --card "GTX 1080 Ti" --driver 535.104',
        "envbuild make torch==2.4 torchvision --gpu --card any",
        'envbuild make jax --cpu --as-of 2025-01-01 --base ubuntu:22.04 --with "flax[all]>=0.8" --apt git --devel',
    ],
)
def test_a_request_is_written_back_as_it_reads(line):
    assert to_options(options(line), matrix()).as_command() == line


def test_an_unknown_version_is_reported_briefly_and_refresh_is_named_only_where_it_can_help():
    assert "PyTorch are 1.0 to 1.13, 2.0 to " in failure("torch==0.4.1").message
    assert "matrix refresh" in failure("torch==2.99").message
    assert "matrix refresh" not in failure("torch==1.8.2").message


def test_the_nearest_release_offered_can_be_built():
    assert failure("jax==0.4.13 --gpu").alternatives[0].as_command() == "envbuild make jax==0.4.23 --gpu"


def test_a_build_that_was_passed_over_is_reported_from_the_one_taken():
    assert "rejected: with CUDA 10.2, PyTorch 1.7.1 cannot" in why(plan("torch==1.7.1 --card 3090"))
