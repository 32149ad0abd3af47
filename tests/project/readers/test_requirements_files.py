import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from envbuild.errors import BadInput, EnvbuildError

PYTORCH = "https://download.pytorch.org/whl"
DIGEST = "ab" * 32


@pytest.mark.parametrize(
    ("text", "stack"),
    [
        ("tensorflow==2.9", ("tensorflow 2.9.0", None)),
        ("tensorflow~=2.9.0", ("tensorflow 2.9.3", None)),
        ("TensorFlow_GPU == 1.15.*", ("tensorflow 1.15.5", "10.0")),
        ("tensorflow (>=2.8,<2.10)", ("tensorflow 2.9.3", None)),
        ("tensorflow==2.9.0rc1", ("tensorflow 2.9.0", None)),
        ("tensorflow[and-cuda]==2.15.1", ("tensorflow 2.15.1", "12.2")),
        ("tensorflow-macos==2.9.2\ntensorflow-metal==0.5.0", ("tensorflow 2.9.2", None)),
        ("Keras==2.2.4\ntensorflow-gpu==1.13.1", ("tensorflow 1.13.1, keras 2.2.4", "10.0")),
        ("torch==1.12.1+cu113\ntorchvision==0.13.1+cu113", ("torch 1.12.1", "11.3")),
        ("torch==1.12.1 # +cu116", ("torch 1.12.1", "11.6")),
        ("torch==1.12.1+cpu", ("torch 1.12.1", None)),
        ("torchvision==0.13.1", ("torch 1.12.1", None)),
        (f"--extra-index-url {PYTORCH}/cu118\ntorch==2.1.2", ("torch 2.1.2", "11.8")),
        (f"torch==2.1.2 --index-url={PYTORCH}/cu118", ("torch 2.1.2", "11.8")),
        (f"-i{PYTORCH}/cpu\ntorch==2.1.2", ("torch 2.1.2", None)),
        (f"-f {PYTORCH}/torch_stable.html\ntorch==1.9.0", ("torch 1.9.0", None)),
        (f"{PYTORCH}/cu111/torch-1.9.0%2Bcu111-cp38-cp38-linux_x86_64.whl", ("torch 1.9.0", "11.1")),
        ("torch==2.1.2\nnvidia-cuda-runtime-cu12==12.1.105\ntriton==2.1.0", ("torch 2.1.2", "12.1")),
        ("tensorflow-cpu==2.15.1\nnvidia-nccl-cu12==2.21.5", ("tensorflow 2.15.1", None)),
        ("jax[cuda12_pip]==0.4.26", ("jax 0.4.26", "12.3")),
        ("jax==0.4.25\njaxlib==0.4.25+cuda12.cudnn89", ("jax 0.4.25", "12.3")),
        ("git+https://git.example/Theano/Theano.git@rel-0.8.2", ("theano 0.8.2", None)),
        ("tf==1.12.1\ntorch==1.9.0", ("torch 1.9.0", None)),
        ("torch==1.9.0 ; sys_platform == 'win32'\ntorch==1.10.0 ; os_name == 'posix'", ("torch 1.10.0", None)),
        ("# $ conda create --name <env>\npytorch=1.10.2=py3.8_cuda11.3_cudnn8.2.0_0", ("torch 1.10.2", "11.3")),
        ("@EXPLICIT\nhttps://conda.example/linux-64/tensorflow-gpu-2.4.1-h30a_0.conda", ("tensorflow 2.4.1", "11.0")),
        ("tensorflow=2.9", ("tensorflow 2.9.3", None)),
    ],
)
def test_the_framework_and_cuda_that_a_file_means(plan, text, stack):
    assert plan(text).stack == stack


def test_a_file_with_no_framework_gets_the_one_that_its_packages_need(plan):
    assert plan("timm").stack[0].startswith("torch ")
    assert plan("timm", specs=("tf==2.9",)).stack[0] == "tensorflow 2.9.3"
    with pytest.raises(BadInput, match=r"Found no framework in requirements.txt .* Add a spec"):
        plan("pandas")


@pytest.mark.parametrize(
    ("line", "package"),
    [
        ("Foo_Bar [B,a] >= 1.0 , <2  # why", "foo-bar[a,b]<2,>=1.0"),
        ("dataclasses; python_version < '3.11'", "dataclasses"),
        ("-e git+https://git.example/a/b.git@5f2b#egg=b_c-0.1", "b-c @ git+https://git.example/a/b.git@5f2b"),
        ("git+https://git.example/a#egg=b&subdirectory=py", "b @ git+https://git.example/a#subdirectory=py"),
        ("git+https://git.example/a/b@v1", "git+https://git.example/a/b@v1"),
        ("b@git+https://git.example/b ; sys_platform == 'linux'", "b @ git+https://git.example/b"),
        ("-e git+git@git.example:a/b.git@v1#egg=b", "b @ git+ssh://git@git.example/a/b.git@v1"),
        ("git+git://github.com/a/b.git", "git+https://github.com/a/b.git"),
        ("https://files.example/b-1.0-py3-none-any.whl", "b @ https://files.example/b-1.0-py3-none-any.whl"),
    ],
)
def test_lines_that_are_carried_as_they_are(plan, line, package):
    outcome = plan(f"torch==1.12.1\n{line}")
    assert (outcome.packages, outcome.left_out, outcome.changed) == ([package], {}, {})


@pytest.mark.parametrize(
    ("line", "package"),
    [
        ("six @ file:///tmp/build/80754af9/six_1605205335545/work", "six"),
        ("six @ file:///tmp/tmp1/six-1.16.0-py2.py3-none-any.whl", "six==1.16.0"),
        ("https://files.example/lxml-4.9.1-cp39-cp39-win_amd64.whl", "lxml==4.9.1"),
        ("sklearn==0.0", "scikit-learn"),
        ("torch-scatter==2.0.9+pt112cu102", "torch-scatter==2.0.9"),
    ],
)
def test_lines_that_are_carried_with_a_note(plan, line, package):
    outcome = plan(f"torch==1.12.1\n{line}")
    assert (outcome.packages, list(outcome.changed)) == ([package], [2])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("pkg_resources==0.0.0", "pip freeze"),
        ("pywin32==305", "Windows"),
        ("mkl-fft @ file:///C:/ci/mkl_fft_1618/work", "conda only"),
        ("python-apt==2.0.0+ubuntu0.20.4.8", "Ubuntu's own"),
        ("pickle", "part of Python"),
        ("nvidia-cublas-cu11==11.10.3.66", "its own CUDA"),
        ("colorama; platform_system == 'Windows'", "marker"),
        ("-e .", "not a directory with a setup.py"),
        (".[dev]", "not a directory with a setup.py"),
        ("wheels\\ours-1.0-py3-none-any.whl", "not a directory with a setup.py"),
        ("ours @ file:///home/someone/ours", "not a directory with a setup.py"),
        ("hg+https://hg.example/a#egg=a", "git and over https"),
        ("git+https://${HOST}/a", "variable"),
        ("-f https://data.example/whl/torch-1.12.0+cu113.html", "--find-links page"),
        ("-r https://files.example/more.txt", "not downloaded"),
        ("--no-binary :all:", "--no-binary"),
    ],
)
def test_what_cannot_be_carried_is_listed_with_its_line(plan, line, reason):
    outcome = plan(f"torch==1.12.1\n\n{line}")
    assert outcome.packages == []
    assert reason in outcome.left_out[3]


def test_includes_constraints_hashes_and_indexes(plan, write):
    write("more/base.txt", "torch\n-c ../pins.txt\ntqdm")
    write("more/other.txt", "-r base.txt")
    write("pins.txt", "torch==1.12.1\ntensorflow==2.9.0\nurllib3<2")
    outcome = plan(f"""
        -i {PYPI_SIMPLE_ENDPOINT}
        --extra-index-url https://index.example/simple/
        -r more\\base.txt
        --requirement=more/other.txt
        six==1.16.0 \\
            --hash=sha256:{DIGEST} \\
            --hash=sha256:{"CD" * 32}
            # via torch
        pywin32
    """)
    assert outcome.stack == ("torch 1.12.1", None)
    assert outcome.packages == ["six==1.16.0", "tqdm"]
    assert outcome.extras.constraints == ("urllib3<2",)
    assert outcome.extras.hashes == (("six", DIGEST), ("six", "cd" * 32))
    assert outcome.extras.indexes == ("https://index.example/simple",)
    assert list(outcome.left_out) == [9]


def test_opencv_gets_the_system_libraries_that_it_loads(plan):
    assert plan("torch\nopencv_python", apt=("less",)).extras.apt == ("less", "libgl1", "libglib2.0-0")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace(" ", "\u00a0").replace("'", "\u2019").encode(),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(plan, saved):
    text = "torch == 1.12.1+cu113  # café\nsix \\\n  ==1.16.0 ; os_name == 'posix'\npywin32\n"
    clean, other = plan(text), plan(saved(text))
    assert (other.plan.lock_spec, other.left_out) == (clean.plan.lock_spec, clean.left_out)


def test_the_order_of_lines_makes_no_difference(plan):
    lines = ["torch==1.12.1", "torchvision", "six", "tqdm>=4"]
    assert plan("\n".join(lines)).plan.lock_spec == plan("\n".join(lines[::-1])).plan.lock_spec


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("pip install torch", "without the command"),
        ("numpy 1.19.2", "Write numpy==1.19.2"),
        ("Package    Version", "pip freeze"),
        ("<<<<<<< HEAD", "merge"),
        ("numpy==1..2", "not a requirement"),
        ("six; python_version", "marker is malformed"),
        ("six==1.16.0 --hash=md5:abc", "not a sha256"),
        ("-r gone.txt", "does not exist"),
        ("-r requirements.txt", "loop"),
        ("six" + "x" * 5000, "characters long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_told_with_its_number(plan, line, advice):
    with pytest.raises(BadInput, match=rf"^requirements.txt:2: .*{advice}"):
        plan(f"torch\n{line}")


def test_an_include_loop_is_shown_whole(plan, write):
    write("a/one.txt", "-c ../requirements.txt")
    with pytest.raises(BadInput, match=r"one.txt:1: .*requirements.txt -> a.one.txt -> "):
        plan("-r a/one.txt")


@pytest.mark.parametrize(
    ("text", "limit"), [(b"#" * 5_000_001, "5 MB"), (b"six\n" * 5001, "5000 entries")], ids=["size", "count"]
)
def test_limits(plan, text, limit):
    with pytest.raises(BadInput, match=limit):
        plan(text)


@pytest.mark.parametrize("name", ["train.py", "README.md", "demo.ipynb", "envbuild.lock"])
def test_other_kinds_of_file_are_not_misread(plan, name):
    with pytest.raises(BadInput, match="is not a dependency file"):
        plan("torch", name)


WORDS = [
    "torch",
    "six",
    "python",
    "==",
    "=",
    ">",
    "1.9",
    ".*",
    "+cu111",
    " ",
    "\n",
    ";",
    "@",
    "[",
    "]",
    "-r",
    "-e",
    "#",
]
WORDS += ["git+https://h/r", "file:///", ".whl", "\\", "--hash=", "os_name", "'", ",", "\0", "-1-a-b-c", ":", "|"]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_any_line_gives_a_plan_or_a_message(plan, line):
    for name, start in (("requirements.txt", "torch==1.9.0\n"), ("env.yml", "dependencies:\n- pytorch=1.9\n- ")):
        try:
            assert plan(start + line, name).stack[0].startswith("torch 1.9")
        except EnvbuildError as error:
            assert error.exit_status in (2, 3)


def test_a_single_equals_sign_after_with_is_corrected(envbuild):
    assert "Write numpy==1.26." in envbuild("resolve", "jax", "--with", "numpy=1.26").stderr
