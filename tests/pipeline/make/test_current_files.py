"""A shipped image is a function of the lock and the current files, whatever was built before it."""

import io
import os
import random
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest
from containers import docker
from docker.errors import NotFound
from repositories import commit, git

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]

SEEDS = range(int(os.environ.get("ENVBUILD_TEST_SEEDS", 1)))
COMPILING = "the C source is being compiled"
FILES = {
    "envbuild.yaml": "frameworks: [onnxruntime==1.22.1]\npython: '3.11'\nwith: [./]\ncopy: [.]\ncommand: [report]\n",
    ".gitignore": "__pycache__/\n",
    "setup.py": "import glob, runpy, setuptools\n"
    "offset = runpy.run_path('src/app/settings.py')['value']\n"
    "core = setuptools.Extension('app.core', ['core.c'], define_macros=[('OFFSET', str(offset))])\n"
    "setuptools.setup(name='app', version='1', package_dir={'': 'src'}, packages=['app'], scripts=glob.glob('bin/*'),"
    " package_data={'app': ['*.txt']}, ext_modules=[core])\n",
    "core.c": f'#pragma message "{COMPILING}"\n#include <Python.h>\n#include "number.h"\n'
    'static PyModuleDef core = {PyModuleDef_HEAD_INIT, "core"};\n'
    "PyMODINIT_FUNC PyInit_core(void) {\n    PyObject *module = PyModule_Create(&core);\n"
    '    PyModule_AddIntConstant(module, "header", NUMBER);\n    PyModule_AddIntConstant(module, "setting", OFFSET);\n'
    "    return module;\n}\n",
    "src/app/__init__.py": "",
}
# Each of these files holds one number, which `report` prints.
NUMBERED = {
    "bin/report": "#!/usr/bin/env python\nimport importlib, os, app.core, app.model\n"
    "here = os.path.dirname(app.__file__)\n"
    "has = lambda name: os.path.exists(os.path.join(here, name))\n"
    "print({}, app.core.header, app.core.setting, app.model.value,"
    " has('extra.py') and importlib.import_module('app.extra').value,"
    " has('data.txt') and open(here + '/data.txt').read())\n",
    "number.h": "#define NUMBER {}\n",
    "src/app/settings.py": "value = {}\n",
    "src/app/model.py": "value = {}\n",
    "src/app/extra.py": "value = {}\n",
    "src/app/data.txt": "{}",
}
OPTIONAL = ["src/app/extra.py", "src/app/data.txt"]


class Project:
    def __init__(self, envbuild):
        self._envbuild = envbuild
        for name, text in FILES.items():
            self.write(name, text)
        for name in NUMBERED:
            self.edit(name, 1)
        Path("bin/report").chmod(0o755)
        commit("2020-01-01")

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def edit(self, name, number):
        self.write(name, NUMBERED[name].format(number))

    @property
    def expected(self):
        def number(name):
            before, _, after = NUMBERED[name].partition("{}")
            return Path(name).exists() and Path(name).read_text().removeprefix(before).removesuffix(after)

        return " ".join(str(number(name)) for name in NUMBERED)

    def run(self):
        """Checks what the command prints under `run`, and returns the progress."""
        result = self._envbuild("run", "--no-verify", "--verbose", "--", "report")
        assert (result.returncode, result.stdout.strip()) == (0, self.expected), result.stderr
        return result.stderr

    def make(self, *options, **settings):
        """Checks what the shipped image prints, also with its copy of the project hidden. Returns the result."""
        result = self._envbuild("make", "--verbose", "--json", *options, **settings)
        assert result.returncode == 0, result.stdout + result.stderr
        for mounts in ([], ["--tmpfs", "/work"]):
            assert docker("run", "--rm", *mounts, result.json["image"]).strip() == self.expected
        return result


@pytest.fixture
def app(envbuild, engine, project, monkeypatch):
    def images():
        return set(
            engine.images(quiet=True, filters={"label": ["envbuild.code", "envbuild.frameworks=onnxruntime=1.22.1"]})
        )

    monkeypatch.chdir(project)
    before = images()
    yield Project(envbuild)
    for image in images() - before:
        with suppress(NotFound):
            engine.remove_image(image, force=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_after_any_history_the_image_equals_one_from_an_empty_cache(app, engine, tmp_path, seed):
    chance = random.Random(seed)
    app.make("--no-verify")
    commit("2020-01-02")
    git("branch", "other")
    git("branch", "--move", "first")

    def switch_branch():
        git("add", "--all")
        git("commit", "--allow-empty", "--message", "work")
        is_first = subprocess.check_output(["git", "branch", "--show-current"], text=True).strip() == "first"
        git("switch", "--quiet", "other" if is_first else "first")

    changes = [lambda name=name: app.edit(name, chance.randrange(2, 1000)) for name in NUMBERED]
    changes += [lambda name=name: Path(name).unlink(missing_ok=True) for name in OPTIONAL]
    actions = [*changes, *[switch_branch] * 3, *[app.run] * 4, *[lambda: app.make("--no-verify")] * 2]
    for action in chance.sample(actions, len(actions)):
        action()

    def layers(result):
        return engine.inspect_image(result.json["image"])["RootFS"]["Layers"]

    shipped = layers(app.make("--no-verify"))
    fresh = app.make("--no-verify", "--rebuild", env={"ENVBUILD_CACHE": tmp_path / "empty"})
    assert COMPILING in fresh.stderr
    assert layers(fresh) == shipped
    shutil.rmtree(tmp_path / "empty")


def test_editing_python_compiles_nothing_and_editing_a_script_counts(app):
    app.edit("number.h", 1001)
    assert COMPILING in app.make("--no-verify").stderr
    app.edit("src/app/model.py", 2)
    Path("src/app/extra.py").unlink()
    assert "Build source-app" not in app.run()
    assert COMPILING not in app.make("--no-verify").stderr
    app.edit("bin/report", 3)
    assert COMPILING not in app.run()
    app.edit("bin/report", 4)
    assert COMPILING not in app.make().stderr


def test_a_file_that_was_deleted_after_a_run_is_not_pushed(app, envbuild, registry):
    app.write("src/app/notes.txt", "not for anyone else")
    app.run()
    Path("src/app/notes.txt").unlink()
    [built_for_run] = docker(
        "images", "--format", "{{.Repository}}:{{.Tag}}", "envbuild-run:onnxruntime1.22.1*"
    ).split()
    refused = envbuild("push", built_for_run, "--registry", registry.name)
    assert (refused.returncode, "envbuild make --push" in refused.stderr) == (2, True)

    image = app.make("--push", "--registry", registry.name).json["image"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["docker", "save", image]))) as saved:
        contents = [saved.extractfile(member).read() for member in saved if member.isfile()]
    assert any(b"app.core.header" in content for content in contents)
    assert not any(b"not for anyone else" in content for content in contents)
