"""`make`, `verify`, `push` and `run` on commands and code that lack an import, on the real engine."""

import re
import sys
from contextlib import suppress

import pytest
from docker.errors import APIError

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]

PROJECT = "frameworks: [tf==1.10]\n"


@pytest.fixture
def made(envbuild, engine, small):
    """Makes an image without verifying it. Those that carry a project are removed at the end."""
    names = []

    def make(*words):
        result = envbuild("make", *words, "--no-verify", "--json")
        assert result.returncode == 0, result.stdout + result.stderr
        names.append(result.json["image"])
        return result.json["image"]

    yield make
    for name in (name for name in names if "-code-" in name):
        with suppress(APIError):
            engine.remove_image(name)


def failed(result):
    return result.returncode, [check["name"] for check in result.json["checks"] if check["status"] == "failed"]


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ("copy: [examples]\ncommand: [sh, -c, cd examples && python fit.py]", ["absent-a.code", "absent-b.code"]),
        ("command: [python, -m, nosuch]", ["absent-b.code", "nosuch.code"]),
    ],
    ids=["copied", "no copy"],
)
def test_verify_and_push_need_neither_the_project_nor_the_cache(
    envbuild, write, made, registry, tmp_path_factory, keys, rows
):
    write("envbuild.yaml", PROJECT + keys)
    write("examples/fit.py", "import absent_a")
    write("package/__init__.py", "import absent_b")
    image, elsewhere = made(), tmp_path_factory.mktemp("elsewhere")
    options = {"cwd": elsewhere, "env": {"ENVBUILD_CACHE": str(elsewhere / "cache")}}
    for command in (("verify",), ("push", "--registry", registry.name)):
        result = envbuild(*command, image, "--json", **options)
        assert (result.returncode, sorted(failed(result)[1]), result.json.get("pushed")) == (5, rows, None)


@pytest.mark.parametrize(
    "files", [{"envbuild.yaml": PROJECT}, {"requirements.txt": "tensorflow==1.10.1"}], ids=["project", "detected"]
)
def test_push_checks_the_project_at_hand_and_refuses_a_failed_image(
    envbuild, engine, write, made, registry, tmp_path_factory, files
):
    for name, text in files.items():
        write(name, text)
    write("package/__init__.py", "import absent")
    image = made()
    assert failed(envbuild("push", image, "--registry", registry.name, "--json")) == (5, ["absent.code"])

    name = envbuild("make", "--json").json["image"]
    try:
        result = envbuild("push", name, "--registry", registry.name, cwd=tmp_path_factory.mktemp("elsewhere"))
    finally:
        engine.remove_image(name)
    assert (result.returncode, "Run that `envbuild make` again" in result.stderr) == (2, True)


def test_run_checks_new_imports_and_nothing_else(envbuild, write, small, tmp_path_factory):
    def run(*options, script="examples/fit.py"):
        result = envbuild("run", *options, "--", "python", script)
        return (
            result.returncode,
            result.stdout.strip(),
            "Checking the project's imports" in result.stderr,
            "Verifying" in result.stderr,
        )

    write("envbuild.yaml", PROJECT)
    write("examples/fit.py", "import numpy\nprint(1)")
    assert run()[:2] == (0, "1")
    write("examples/fit.py", "\nimport numpy\nprint(2)")
    assert run() == (0, "2", False, False)
    write("examples/fit.py", "import numpy, sklearn\nprint(3)")
    assert run() == (5, "", True, False)

    mounted = tmp_path_factory.mktemp("mounted")
    (mounted / "sklearn.py").touch()
    assert run("-v", f"{mounted}:/mounted", "-e", "PYTHONPATH=/mounted")[:2] == (0, "3")


def test_run_checks_the_command_of_an_explicit_request(envbuild, write, small):
    def run():
        result = envbuild("run", small.options, "--", "python", "fit.py")
        return result.returncode, result.stdout.strip(), "Checking the project's imports" in result.stderr

    write("fit.py", "import helper\nprint(1)")
    write("helper.py", "import numpy")
    assert run()[:2] == (0, "1")
    assert run() == (0, "1", False)
    write("helper.py", "import absent")
    assert run() == (5, "", True)


def test_the_projects_package_and_its_console_script_must_work(envbuild, engine, write, small):
    def make():
        result = envbuild("make")
        assert result.returncode == 5, result.stdout + result.stderr
        with suppress(APIError):
            engine.remove_image(re.findall(r"(?m)^envbuild-failed:\S+", result.stdout)[0])
        rows = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("failed ")]
        return rows, "--re" in result.stdout + result.stderr

    write("envbuild.yaml", PROJECT + "also: [.]\ncommand: [svc]")
    write(
        "setup.py",
        "from setuptools import setup\n"
        "setup(name='pkg', packages=['pkg'], entry_points={'console_scripts': ['svc=pkg.cli:main']})",
    )
    write("pkg/__init__.py", "")
    write("pkg/cli.py", "def main():\n    from pkg import work")
    write("pkg/work.py", "import absent")
    assert make() == (["pkg.code", "absent.code"], False)
    write("pkg/__init__.py", "def f(:")
    assert make() == (["pkg.import"], False)
