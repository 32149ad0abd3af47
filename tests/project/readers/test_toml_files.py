from pathlib import Path

import pytest
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.project.readers.files import read_files
from envbuild.project.readers.requirement_tables import pep440

UV = """
    [project]
    name = "lab"
    requires-python = "==3.11.*"
    dependencies = [
        "helper",
        # "pywin32",
        "pywin32",
    ]
    [project.optional-dependencies]
    cpu = ["torch==2.5.1"]
    cu118 = ["torch==2.5.1"]
    cu124 = ["torch==2.5.1"]
    plots = ["seaborn"]
    all = ["lab[plots]"]
    [dependency-groups]
    test = ["pytest"]
    dev = [{ include-group = "test" }]
    [tool.uv]
    constraint-dependencies = ["urllib3<2"]
    [tool.uv.sources]
    helper = { git = "https://git.example/helper", tag = "v1" }
    torch = [
        { index = "cpu", extra = "cpu" },
        { index = "cu118", extra = "cu118" },
        { index = "cu124", extra = "cu124", marker = "sys_platform == 'linux'" },
        { index = "cpu", extra = "cu124", marker = "sys_platform != 'linux'" },
    ]
""" + "".join(
    f'    [[tool.uv.index]]\n    name = "{name}"\n'
    f'    url = "https://download.pytorch.org/whl/{name}"\n    explicit = true\n'
    for name in ("cpu", "cu118", "cu124")
)


@pytest.mark.parametrize(
    ("options", "cuda"),
    [({}, "12.4"), ({"cpu": True}, None), ({"cuda": "11"}, "11.8"), ({"groups": "[cu118]"}, "11.8")],
)
def test_the_extra_for_the_device_is_taken(plan, options, cuda):
    assert plan(UV, "pyproject.toml", **options).stack == ("torch 2.5.1", cuda)


def test_uv(plan):
    outcome = plan(UV, "pyproject.toml")
    assert (outcome.python, outcome.packages) == ("3.11", ["helper @ git+https://git.example/helper@v1"])
    assert (outcome.extras.constraints, outcome.extras.indexes) == (("urllib3<2",), ())
    assert list(outcome.left_out) == [7, 10, 11, 13, 14, 16, 17]
    assert '-f "pyproject.toml[plots]"' in outcome.left_out[13]


def test_groups_are_taken_by_name_and_may_include_each_other(plan):
    assert plan(UV, "pyproject.toml", groups="[all,dev]").packages[1:] == ["pytest", "seaborn"]
    with pytest.raises(BadInput, match=r"no optional group named plot. It has cpu, "):
        plan(UV, "pyproject.toml", groups="[plot]")


POETRY = """
    [tool.poetry.dependencies]
    python = "~3.9"
    torch = { version = "1.13.1", source = "torch" }
    tqdm = "^4.64"
    six = [{ version = "1.15", python = "<3.8" }, { version = "1.16", python = "^3.8" }]
    rich = { version = "*", extras = ["jupyter"], optional = true }
    helper = { git = "git@git.example:a/helper.git", rev = "5f2b" }
    ours = { path = "../ours", develop = true }
    [tool.poetry.extras]
    pretty = ["rich"]
    [tool.poetry.group.dev.dependencies]
    pytest = "*"
    [[tool.poetry.source]]
    name = "torch"
    url = "https://download.pytorch.org/whl/cu116"
    priority = "explicit"
"""


def test_poetry(plan):
    outcome = plan(POETRY, "pyproject.toml")
    assert (outcome.stack, outcome.python) == (("torch 1.13.1", "11.6"), "3.9")
    assert outcome.packages == ["helper @ git+ssh://git@git.example/a/helper.git@5f2b", "six==1.16", "tqdm<5,>=4.64"]
    assert list(outcome.left_out) == [5, 8, 10, 11]
    assert {"rich[jupyter]", "pytest"} < set(plan(POETRY, "pyproject.toml", groups="[pretty,dev]").packages)


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0.3", ">=0.0.3,<0.0.4"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("~1", ">=1,<2"),
        ("~=1.2", "~=1.2"),
        (">= 1.2, < 2", ">=1.2,<2"),
        (">=1.2 <2", ">=1.2,<2"),
        ("1.2.*", "==1.2.*"),
        ("*", ""),
    ],
)
def test_poetrys_ranges(poetry, standard):
    assert pep440(poetry) == standard


def test_either_of_two_ranges_is_narrowed_with_a_note(plan):
    outcome = plan('[tool.poetry.dependencies]\ntorch = "*"\nsix = "^0.9 || ^1.1"', "pyproject.toml")
    assert (outcome.packages, list(outcome.changed)) == (["six<2,>=1.1"], [3])


def test_setuptools_reads_its_dependencies_from_a_file(plan, write):
    write("deps.txt", "torch==1.12.1")
    text = '[tool.setuptools.dynamic]\ndependencies = { file = ["deps.txt"] }'
    assert plan(text, "pyproject.toml").stack[0] == "torch 1.12.1"


def test_a_framework_in_an_optional_group_is_pointed_at(plan):
    with pytest.raises(BadInput, match=r'-f "pyproject.toml\[train\]"'):
        plan('[project.optional-dependencies]\ntrain = ["torch"]', "pyproject.toml")


def test_pipfile(plan):
    text = """
        [[source]]
        name = "pypi"
        url = "USUAL"
        [[source]]
        name = "pytorch"
        url = "https://download.pytorch.org/whl/cu113/"
        [packages]
        torch = { version = "==1.12.1", index = "pytorch" }
        "ruamel.yaml" = "*"
        requests = { extras = ["socks"], version = ">=2" }
        colorama = { version = "*", sys_platform = "== 'win32'" }
        helper = { git = "https://git.example/helper", ref = "v1", editable = true }
        ours = { path = ".", editable = true }
        [dev-packages]
        pytest = "*"
        [requires]
        python_version = "3.8"
    """.replace("USUAL", PYPI_SIMPLE_ENDPOINT)
    outcome = plan(text, "Pipfile")
    assert (outcome.stack, outcome.python, outcome.extras.indexes) == (("torch 1.12.1", "11.3"), "3.8", ())
    assert outcome.packages == ["helper @ git+https://git.example/helper@v1", "requests[socks]>=2", "ruamel-yaml"]
    assert list(outcome.left_out) == [11, 13, 14]
    assert "pytest" in plan(text, "Pipfile", groups="[dev-packages]").packages


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pyproject.toml", "[project]\ndependencies = [torch]", "not valid TOML.*line 2"),
        ("pyproject.toml", "[project]\ndependencies = [1]", "wrong shape"),
        ("pyproject.toml", '[project]\ndependencies = [\n"torch",\n"six 1.16",\n]', "pyproject.toml:4: "),
        ("Pipfile", '[packages]\ntorch = { index = "gone" }', "Pipfile:2: the file has no index named 'gone'"),
        ("Pipfile", "[requires]\npython_version = 3.10", "Pipfile:2: write the version in quotes"),
    ],
)
def test_bad_files(plan, name, text, message):
    with pytest.raises(BadInput, match=message):
        plan(text, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project]\ndependencies = ['mine @ git+file:///home/me/private']"),
        ("pylock.toml", "[[packages]]\nname = 'mine'\nvcs = {url = 'file:///home/me/private', commit-id = 'abc'}"),
    ],
)
def test_an_untrusted_file_cannot_name_a_repository_on_this_machine(write, name, text):
    options = Options(files=(write(name, text),))
    assert read_files(options).entries[0].url.startswith("git+file:")
    with pytest.raises(BadInput, match="a repository on this machine"):
        read_files(options, within=Path())
