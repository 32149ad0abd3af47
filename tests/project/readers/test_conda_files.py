import pytest

from envbuild.errors import BadInput


@pytest.fixture
def conda(plan):
    """The first dependency is on line 2."""
    return lambda *lines, **options: plan("\n- ".join(["dependencies:", *lines]), "environment.yml", **options)


def test_an_export(plan):
    outcome = plan(
        """
        name: lab
        channels: [pytorch, defaults, someone]
        dependencies:
          - _libgcc_mutex=0.1=main
          - cudatoolkit=11.3.1=h2bc3f7f_2
          - libpng=1.6.37=hbc83047_0
          - librosa=0.9.2=pyhd8ed1ab_0
          - matplotlib=3.5.1=h06a4308_1
          - matplotlib-base=3.5.1=py39ha18d171_1
          - pip=21.2.4=py39h06a4308_0
          - python=3.9.12=h12debd9_0
          - python-dateutil=2.8.2=pyhd3eb1b0_0
          - pytorch=1.11.0=py3.9_cuda11.3_cudnn8.2.0_0
          - torchvision=0.12.0=py39_cu113
          - tqdm=4.64.0=py39h06a4308_0
          - unheard-of=2.1=h1234abc_0
          - pip:
            - tqdm==4.65.0
            - --extra-index-url https://index.example/simple
        variables: {SEED: 1}
        prefix: C:\\Users\\someone\\envs\\lab
        """,
        "environment.yml",
    )
    assert (outcome.stack, outcome.python) == (("torch 1.11.0", "11.3"), "3.9")
    assert outcome.packages == ["librosa==0.9.2", "matplotlib==3.5.1", "python-dateutil==2.8.2", "tqdm==4.65.0"]
    assert list(outcome.left_out) == [2, 4, 5, 6, 10, 15, 16, 20]
    assert outcome.extras.indexes == ("https://index.example/simple",)


@pytest.mark.parametrize(
    ("lines", "stack"),
    [
        (["tensorflow-gpu=1.15"], ("tensorflow 1.15.5", "10.0")),
        (["tensorflow=2.4.1=gpu_py38h8a7d6ce_0", "tensorflow-base=2.4.1=gpu_py38h2_0"], ("tensorflow 2.4.1", "11.0")),
        (["tensorflow=2.4.1=mkl_py38hb2083e0_0"], ("tensorflow 2.4.1", None)),
        (["conda-forge::tensorflow=2.11.1=cuda112py310he87a039_0"], ("tensorflow 2.11.1", "11.2")),
        (["pytorch::pytorch=2.1", "pytorch-cuda=11.8", "cuda-version=12.6"], ("torch 2.1.2", "11.8")),
        (["pytorch", "cudatoolkit=10.2"], ("torch 1.12.1", "10.2")),
        (["pytorch 1.12.* *cuda11.6*"], ("torch 1.12.1", "11.6")),
        (["pytorch[version='>=1.12,<1.13']"], ("torch 1.12.1", None)),
        (["pytorch=1.12.1", "cpuonly", "cudatoolkit=11.3"], ("torch 1.12.1", None)),
        (["pytorch=1.11", "pip: [torch==1.12.1]"], ("torch 1.12.1", None)),
        (["cudatoolkit=11.2", "cudnn=8.1", "pip: [tensorflow==2.10.1]"], ("tensorflow 2.10.1", "11.2")),
    ],
)
def test_the_framework_and_cuda(conda, lines, stack):
    assert conda(*lines).stack == stack


@pytest.mark.parametrize(
    ("spec", "package"),
    [
        ("tqdm=4.64", "tqdm==4.64.*"),
        ("tqdm==4.64", "tqdm==4.64"),
        ("tqdm=4.64=py_0", "tqdm==4.64"),
        ("tqdm 4.64.1", "tqdm==4.64.1"),
        ("tqdm >= 4.6, < 5", "tqdm<5,>=4.6"),
        ("tqdm=4.6*", "tqdm==4.6.*"),
        ("tqdm=*", "tqdm"),
        ("tqdm=4.6|4.7", "tqdm<4.8,>=4.6"),
        ("pytables=3.7", "tables==3.7.*"),
        ("opencv=4.5.1", "opencv-python-headless"),
        ("llvmlite", "llvmlite"),
    ],
)
def test_conda_specs_in_pypi_terms(conda, spec, package):
    assert conda("pytorch=1.12", spec).packages == [package]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("zlib=1.2.13", "system library"),
        ("yaml", "system library"),
        ("ffmpeg", "--apt"),
        ("gxx_linux-64=9", "--devel"),
        ("vs2015_runtime=14.27", "Windows"),
        ("six  # [win]", "not for Linux"),
        ("sel(osx): six", "not for Linux"),
    ],
)
def test_what_pypi_is_not_asked_for(conda, spec, reason):
    outcome = conda("pytorch=1.12", spec, "pip")
    assert (outcome.packages, list(outcome.left_out)) == ([], [3])
    assert reason in outcome.left_out[3]


def test_a_toolkit_that_only_condas_build_could_use_gives_way(conda):
    outcome = conda("tensorflow-gpu=1.14", "cudatoolkit=10.1")
    assert outcome.stack == ("tensorflow 1.14.0", "10.0")
    assert outcome.plan.warnings[0].startswith("environment.yml:3 asks for CUDA 10.1, but ")


def test_a_toolkit_too_old_for_the_gpu_gives_way(conda):
    assert conda("pytorch=1.9.0", "cudatoolkit=10.2", card="rtx3090").stack == ("torch 1.9.0", "11.1")


def test_the_pip_section_includes_files_beside_the_environment(plan, write):
    write("env/requirements.txt", "torch==1.12.1")
    text = "dependencies:\n- python=3.10\n- pip:\n  - -r file:requirements.txt"
    outcome = plan(text, "env/conda.yaml")
    assert (outcome.stack[0], outcome.python) == ("torch 1.12.1", "3.10")


def test_an_ordinary_alias_is_followed(plan):
    assert plan("x: &ours [six]\ndependencies: [pytorch, pip: *ours]", "env.yml").packages == ["six"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB + "dependencies: *a12", r"env.yml:\d+: with its aliases"),
        ("dependencies: " + "[" * 30, "20 levels"),
        ("dependencies: &a [*a]", "no anchor"),
        ("dependencies:\n\t- six", "env.yml:2: this is not valid YAML"),
        ("dependencies: [six]\ndependencies: [pytorch]", "env.yml:2: line 1 has this key too"),
        ("dependencies:\n- python: 3.8", "env.yml:2: .*numpy=1.21"),
        ("dependencies:\n- git+https://git.example/a", "env.yml:2: .*under `- pip:`"),
        ("services: {}", "not a conda environment"),
        ("", "not a conda environment"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_files(plan, text, message):
    with pytest.raises(BadInput, match=message):
        plan(text, "env.yml")


def test_pins_solved_for_condas_tensorflow_give_way_to_the_wheels(plan):
    pins = "dependencies:\n- scipy=1.5.2\n- tensorboard=2.4.0\n- six=1.15.0\n"
    outcome = plan(pins + "- tensorflow-gpu=2.2.0", "environment.yml")
    assert (outcome.packages, list(outcome.changed)) == (["scipy", "six==1.15.0", "tensorboard"], [2, 3])
    assert "scipy==1.5.2" in plan(pins + "- tensorflow-gpu=2.3.0", "environment.yml").packages
    assert "tensorboard==2.4.0" in plan(pins + "- pytorch=1.7.1", "environment.yml").packages
    assert "six" in plan(pins + "- tensorflow-gpu=2.3.0", "environment.yml", specs=("tf==2.4",)).packages
