"""How files and options come together, and what is said when they cannot."""

import re
import shlex

import pytest
from stages import planned

from envbuild.cli.failure import describe
from envbuild.cli.plan import plan_document
from envbuild.errors import BadInput, Conflict, GpuTooNew, NoWheelForPython, ResolutionError, UnknownVersion


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("torch==1.7.1", "3.9"),
        ("torch==1.7.1\ntqdm", "3.8"),
        ("torch==1.7.1\nnumpy==1.16.6", "3.7"),
        ("torch==1.12.1\nscipy==1.11.0", "3.9"),
        ("torch==1.12.1\npython==3.8.5", "3.8"),
        ("torch==1.12.1\nhttps://files.example/b-1-cp37-cp37m-linux_x86_64.whl", "3.7"),
    ],
)
def test_the_python_that_a_file_was_written_for(plan, text, python):
    assert plan(text).python == python


def test_old_pins_choose_a_release_of_an_open_framework(plan):
    outcome = plan("torch\npandas==0.24.2")
    assert (outcome.stack[0], outcome.python) == ("torch 1.13.1", "3.7")


def test_markers_are_judged_by_the_python_of_the_plan(plan):
    text = "tensorflow==1.15.5\nold; python_version < '3.8'\nnew; python_version >= '3.8'"
    assert plan(text).packages == ["old"]
    text = "torch==1.10.2; python_version < '3.7'\ntorch==2.0.1; python_version >= '3.7'"
    assert plan(text, python="3.6").stack[0] == "torch 1.10.2"
    assert plan(text).stack[0] == "torch 2.0.1"


def test_a_pin_with_no_wheel_for_the_python_asked_for_is_a_warning(plan):
    warnings = plan("torch==1.12.1\nnumpy==1.16.6", python="3.10").plan.warnings
    assert any(text.startswith("requirements.txt:2: numpy==1.16.6 has no wheel") for text in warnings)


FILE = "torch==1.12.1+cu113\ntorchvision==0.13.1\ntqdm==4.64.0\npython==3.9"


@pytest.mark.parametrize(
    ("options", "stack", "changed"),
    [
        ({"specs": ("torch",)}, ("torch 1.12.1", "11.3"), []),
        ({"specs": ("torch==2.1",), "gpu": True}, ("torch 2.1.2", "12.1"), [1, 2]),
        ({"cpu": True}, ("torch 1.12.1", None), [1]),
        ({"cuda": "11.6"}, ("torch 1.12.1", "11.6"), [1]),
        ({"python": "3.8"}, ("torch 1.12.1", "11.3"), [4]),
        ({"packages": ("tqdm>=4.65",)}, ("torch 1.12.1", "11.3"), [3]),
    ],
)
def test_the_request_wins_over_the_file_and_says_where(plan, options, stack, changed):
    outcome = plan(FILE, **options)
    assert (outcome.stack, sorted(outcome.changed)) == (stack, changed)
    assert outcome.packages == list(options.get("packages", ["tqdm==4.64.0"]))


def test_a_framework_that_cannot_share_the_pinned_cuda_is_left_out(plan):
    text = "tensorflow==1.15.5\ntorch==1.7.1+cu110"
    outcome = plan(text)
    assert (outcome.stack, list(outcome.left_out)) == (("torch 1.7.1", "11.0"), [1])
    assert plan(text, cpu=True).stack == ("tensorflow 1.15.5, torch 1.7.1", None)


def test_an_earlier_answer_is_kept_while_the_request_allows_it(plan):
    kept = plan("torch==1.12.0", python="3.8").plan.environment
    again = plan("torch\ntqdm", kept=kept)
    assert (again.stack[0], again.python) == ("torch 1.12.0", "3.8")
    assert plan("torch>=1.13,<2", kept=kept).stack[0] == "torch 1.13.1"


@pytest.mark.parametrize(
    ("text", "options", "kind", "lines"),
    [
        ("tensorflow==2.9.3\nsix\nnumpy==2.0.0\nprotobuf==4.21.0", {}, Conflict, [1, 3, 4]),
        ("six\ntorch==1.12.1\ntorchvision==0.9.0", {}, Conflict, [2, 3]),
        ("six\ntensorflow==1.4.1\njax==0.4.25", {}, Conflict, [2, 3]),
        ("six\ntensorflow==0.12.1", {}, UnknownVersion, [2]),
        ("python==3.5\nsix\ntensorflow==1.4.1", {}, NoWheelForPython, [1, 3]),
        ("python==3.7\ntensorflow-gpu==1.15.5\nsix", {"card": "rtx4090"}, GpuTooNew, [2]),
        ("six\ntorch==1.7.1+cu101", {"card": "rtx3090"}, GpuTooNew, [2]),
    ],
)
def test_an_error_names_its_lines_and_a_command_that_keeps_the_file(plan, envbuild, text, options, kind, lines):
    with pytest.raises(ResolutionError) as caught:
        plan(text, **options)
    assert type(caught.value) is kind
    assert [int(line) for line in re.findall(r"requirements.txt:(\d+)", describe(caught.value))] == lines
    words = shlex.split(caught.value.alternatives[0].as_command())
    assert words[:2] == ["envbuild", "make"]
    assert "six" in envbuild("resolve", *words[2:], "--json").json["packages"]


@pytest.mark.parametrize(
    "text",
    ["torch\nsix==1.15\nSix>=1.16", "six\ntensorflow==2.9.0\ntensorflow-gpu==2.8.0", "torch\npython<3\npython>3"],
)
def test_lines_that_contradict_each_other(plan, text):
    with pytest.raises(Conflict, match=r"(?s)requirements.txt:2 .*requirements.txt:3 .*override"):
        plan(text)


def test_without_skips_a_package_under_any_of_its_names(plan):
    text = "dependencies: \n- pytorch=1.12\n- tensorflow-gpu=1.15\n- pytables\n- six"
    outcome = plan(text, "environment.yml", without=("tensorflow", "Tables"))
    assert (outcome.stack, outcome.packages, list(outcome.left_out)) == (("torch 1.12.1", None), ["six"], [3, 4])
    with pytest.raises(BadInput, match="--without: no file asks for `sux`"):
        plan(text, "environment.yml", without=("sux",))


def test_with_is_checked_as_it_was_typed(plan):
    assert plan("torch==2.1.2", packages=("torchvision", "pip==23.0")).packages == ["pip==23.0"]
    with pytest.raises(BadInput, match=r"--with: `./ours` cannot be installed"):
        plan("torch", packages=("./ours",))
    with pytest.raises(Conflict, match="CUDA"):
        plan("torch==2.1.2", cuda="12.1", packages=("nvidia-cudnn-cu11",))


@pytest.mark.parametrize(
    "address",
    [
        "https://me:s3cret@host.example/a",
        "https://s3cret@host.example/a",
        "https://me@corp.example:s3cret@host.example:8443/a",
        "https://me:s3/cret@host.example/a",
        "https://git@me:s3cret@host.example/a",
        "https://git:s3cret@host.example/a",
        "https://host.example/a?token=s3cret",
    ],
)
def test_no_secret_outlives_the_reading(plan, address):
    files = {
        "requirements.txt": f"torch\n-i {address}\n-f {address}\n-r {address}\ngit+{address}",
        "other.txt": f"torch\nb @ {address} ; os_name == 'nt'",
        "bad.txt": f"pip install -i {address} torch",
        "worse.txt": f"b c @ {address}",
        "env.yml": f"channels: ['{address}']\ndependencies: [pytorch, '{address}::six']",
        "bad.yml": f"dependencies: [{address}: : ]",
        "Pipfile": f'[[source]]\nurl = "{address}"\n[packages]\ntorch = "*"\nb = {{ git = "{address}" }}',
        "pyproject.toml": f'[project]\ndependencies = ["torch==0.1", "b @ git+{address}"]',
    }
    for name, text in files.items():
        try:
            told = repr(plan_document(planned(plan(text, name, packages=(f"c @ git+{address}",)).plan)))
        except (BadInput, ResolutionError) as error:
            told = repr((describe(error), [other.as_command() for other in error.alternatives]))
        assert "cret" not in told, name


def test_a_conda_token_does_not_outlive_the_reading(plan):
    address = "https://host.example/t/s3cret/a"
    for name, text in {
        "requirements.txt": f"torch\n-i {address}\n-f {address}",
        "env.yml": f"channels: ['{address}']\ndependencies: [pytorch, '{address}::six']",
    }.items():
        assert "cret" not in repr(plan_document(planned(plan(text, name).plan))), name


@pytest.mark.parametrize(
    ("toolkit", "cuda"),
    [
        ("cudatoolkit>=11.1", "11.1"),
        ("cudatoolkit>=10.1,<10.2", "10.1"),
        ("cudatoolkit>=10.1", "10.2"),
        ("nvidia/label/cuda-11.1.1::cuda-toolkit", "11.1"),
    ],
)
def test_a_range_or_a_label_tells_the_cuda(plan, toolkit, cuda):
    assert plan(f"dependencies:\n- pytorch=1.8.1\n- {toolkit}", "environment.yml").stack == ("torch 1.8.1", cuda)


@pytest.mark.parametrize("line", ["jax-cuda12-plugin==0.4.30", "jaxlib==0.4.30+cuda12.cudnn91"])
def test_tensorflow_cpu_does_not_take_the_gpu_from_jax(plan, line):
    assert plan(f"jax==0.4.30\n{line}\ntensorflow-cpu==2.18.0").stack[1].startswith("12.")


def test_the_theano_that_keras_dragged_into_a_freeze_is_left_out(plan):
    text = "Keras==2.0.6\nTheano==0.9.0\ntensorflow-gpu==1.3.0"
    outcome = plan(text)
    assert (outcome.stack, list(outcome.left_out)) == (("tensorflow 1.3.0, keras 2.0.6", "8.0"), [2])
    assert "theano 0.9.0" in plan(text, specs=("theano",), cpu=True).stack[0]


def test_a_build_for_another_makers_gpus_is_not_dropped_in_silence(plan):
    outcome = plan("-i https://download.pytorch.org/whl/rocm5.6\ntorch==2.1.0+rocm5.6")
    assert (list(outcome.left_out), list(outcome.changed)) == ([1], [2])


def test_names_that_would_fetch_the_wrong_thing_are_left_out(plan):
    outcome = plan("tensorflow==2.6.0\napex==0.1\ncuda==11.2\nkeras-nightly==2.5.0.dev2021032900\nsubprocess")
    assert (outcome.packages, list(outcome.left_out)) == ([], [2, 3, 4, 5])
    assert plan("torch\napex @ git+https://git.example/apex").packages == ["apex @ git+https://git.example/apex"]


@pytest.mark.parametrize(("extra", "framework"), [("torch", "torch"), ("tf", "tensorflow"), ("tf-cpu", "tensorflow")])
def test_an_extra_tells_the_framework(plan, extra, framework):
    assert plan(f"transformers[{extra}]").stack[0].split()[0] == framework
