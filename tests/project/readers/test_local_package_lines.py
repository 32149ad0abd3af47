"""Lines that name a directory of the project."""

from pathlib import Path

import pytest

from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.pipeline.staleness import LockCheck

SETUP = "setup(name='My_Ops', install_requires=['tqdm'], extras_require={'dev': ['ruff']}, setup_requires=['ninja'])"


def own(outcome):
    return {package.name: package.directory for package in outcome.extras.local_packages}


@pytest.mark.parametrize(
    "line",
    [
        *("./sub/ops", "sub/ops", "sub/ops/", "-e sub/ops", "--editable=./sub/ops", ".\\sub\\ops", "file:sub/ops"),
        *("my-ops @ file:./sub/ops", "-e file:///${PROJECT_ROOT}/sub/ops#egg=my-ops", "sub/ops ; os_name == 'posix'"),
    ],
)
def test_a_directory_is_built_and_what_it_requires_is_locked(plan, write, line):
    write("sub/ops/setup.py", SETUP)
    outcome = plan(f"torch\n{line}")
    assert (own(outcome), outcome.packages) == ({"my-ops": "sub/ops"}, ["tqdm"])
    assert outcome.extras.local_packages[0].needs.requires == ("ninja",)


def test_the_project_itself_gives_its_extras_and_its_framework(plan, write):
    write("setup.py", SETUP.replace("'tqdm'", "'torch==2.4.1'"))
    outcome = plan("-e .[dev]", "requirements/dev.txt")
    assert (own(outcome), outcome.packages, outcome.stack[0]) == ({"my-ops": "."}, ["ruff"], "torch 2.4.1")


def test_its_name_is_never_fetched_from_an_index(plan, write):
    write("ops/setup.py", SETUP)
    assert plan("torch\nmy-ops==1.0\n./ops").packages == ["tqdm"]


def test_members_of_a_workspace_are_found_by_name(plan, write):
    write("libs/a/pyproject.toml", '[project]\nname = "lib-a"\ndependencies = ["lib-b>=1", "tqdm"]')
    write("libs/b/pyproject.toml", '[project]\nname = "lib-b"\ndependencies = ["lib-a"]')
    write("libs/c/pyproject.toml", '[project]\nname = "lib-c"')
    text = """
        [project]
        name = "app"
        dependencies = ["torch", "lib-a"]
        [tool.uv]
        sources = { lib-a = { workspace = true } }
        workspace = { members = ["libs/*"] }
    """
    outcome = plan(text, "pyproject.toml")
    assert (own(outcome), outcome.packages) == ({"lib-a": "libs/a", "lib-b": "libs/b"}, ["tqdm"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "*"\nmy-ops = { path = "ops", develop = true }'),
        ("Pipfile", '[packages]\ntorch = "*"\nmy-ops = { path = "./ops", editable = true }'),
        ("environment.yml", "dependencies:\n- pytorch\n- pip:\n  - ops/"),
    ],
)
def test_every_tool_can_name_a_directory(plan, write, name, text):
    write("ops/setup.py", SETUP)
    assert own(plan(text, name)) == {"my-ops": "ops"}


@pytest.mark.parametrize(
    ("files", "language"), [((), "python"), (("a.pyx",), "c"), (("src/k.cu",), "cuda"), (("tests/k.cu",), "c")]
)
def test_its_files_say_what_compiles_it(plan, write, files, language):
    for name in ("setup.py", *files):
        write(f"ops/{name}", "")
    assert plan("torch\n./ops").extras.local_packages[0].needs.language == language


def test_only_a_directory_given_with_with_must_work(plan, write):
    write("ops/setup.py", SETUP)
    assert "my-ops" in plan("torch", packages=("./ops",)).plan.lock_spec.required
    assert "my-ops" not in plan("torch\n./ops").plan.lock_spec.required


def test_its_requirements_go_with_it(plan, write):
    write("ops/setup.py", SETUP.replace("'tqdm'", "'tqdm', 'torch<1.9'"))
    outcome = plan("torch==2.4.0\n./ops", without=("my-ops",))
    assert (own(outcome), outcome.packages) == ({}, [])


def test_of_two_with_one_name_the_second_is_left_out(plan, write):
    for directory in ("v1", "v2"):
        write(f"{directory}/setup.py", SETUP)
    outcome = plan("torch\n./v1\n./v2")
    assert (own(outcome), "as is the package in v1" in outcome.left_out[3]) == ({"my-ops": "v1"}, True)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../outside", "outside the project"),
        ("./empty", "git submodule"),
        ("./none", "not a directory with a setup.py"),
    ],
)
def test_a_path_that_leads_nowhere_is_listed_in_a_file_and_rejected_in_an_option(
    plan, write, monkeypatch, path, reason
):
    write("outside/setup.py", SETUP)
    Path("project/empty").mkdir(parents=True)
    monkeypatch.chdir("project")
    assert reason in plan(f"torch\n{path}").left_out[2]
    with pytest.raises(BadInput, match=reason):
        plan("torch", packages=(path,))


def test_editing_code_changes_nothing_that_is_asked_until_it_needs_another_compiler(write, facts):
    def fingerprint():
        return LockCheck(Options(specs=("torch",), packages=("./ops", "pybind11")), facts).inputs

    write("ops/setup.py", SETUP)
    write("ops/a.cpp", "")
    before = fingerprint()
    for name in ("a.cpp", "b.cpp", "c.py"):
        write(f"ops/{name}", "// edited")
    write("ops/setup.py", f"import re\n{SETUP}")
    assert fingerprint() == before
    write("ops/k.cu", "")
    assert (with_cuda := fingerprint()) != before
    write("ops/setup.py", f"import pybind11\n{SETUP}")
    assert fingerprint() != with_cuda


@pytest.mark.parametrize(
    "text", ["HF_TOKEN=hunter2", "MIRROR=https://me:hunter2@a.example/", "hunter2", "A=hunter2\nB"]
)
def test_a_build_variable_is_no_secret_and_no_second_line(plan, text):
    with pytest.raises(BadInput) as caught:
        plan("torch", build_env=(text,))
    assert "hunter2" not in caught.value.message
