"""Importing a project's package from its checkout, beside what its build left in the image."""

import os
import runpy
import shutil
import subprocess
import sys

import pytest

from envbuild.util.resources import TEMPLATES

SOURCE = {
    "pkg/__init__.py": "",
    "pkg/model.py": "size = 1",
    "pkg/gone.py": "",
    "pkg/ops/__init__.py": "import os\ntable = open(os.path.dirname(__file__) + '/table.bin').read()",
    "single.py": "size = 1",
}
BUILT = {"pkg/version.py": "number = 7", "pkg/ops/table.bin": "built", "pkg/protos/a_pb2.py": "number = 8"}


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The source of a package that has been installed into tmp_path/site."""
    write(source := tmp_path / "checkout/lib/src", SOURCE)
    write(site := tmp_path / "site", SOURCE | BUILT)
    monkeypatch.syspath_prepend(TEMPLATES / "steps")
    script = runpy.run_path(str(TEMPLATES / "steps/local_package.py"))
    script["add_live_import"]({"name": "pkg", "directory": "lib"}, source.parent, set(source.rglob("*.py")), site)
    return source


@pytest.fixture
def python(tmp_path, checkout):
    def run(code):
        line = [sys.executable, "-BS", "-c", f"import site; site.addsitedir({str(tmp_path / 'site')!r})\n{code}"]
        variables = os.environ | {"ENVBUILD_CHECKOUT": str(tmp_path / "checkout")}
        done = subprocess.run(line, env=variables, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return run


def test_edits_count_at_once(checkout, python):
    write(checkout, {"pkg/model.py": "size = 2", "single.py": "size = 3", "pkg/new/more.py": "size = 4"})
    (checkout / "pkg/gone.py").unlink()
    assert python("import pkg.model, pkg.new.more as m, single; print(pkg.model.size, single.size, m.size)") == "2 3 4"
    assert python("import pkg.gone").startswith("ModuleNotFoundError")


def test_what_was_built_comes_from_the_image(checkout, python):
    write(checkout, {"pkg/version.py": "number = 'left by a build on the host'"})
    code = "from pkg import ops, version; from pkg.protos import a_pb2; print(ops.table, version.number, a_pb2.number)"
    assert python(code) == "built 7 8"


@pytest.mark.parametrize("module", ["", "import ctypes; ctypes.CDLL(__file__ + '.so')"])
def test_a_data_file_is_editable_unless_a_module_may_read_the_installed_copy(tmp_path, monkeypatch, module):
    files = {"pkg/__init__.py": module, "pkg/config.txt": ""}
    write(source := tmp_path / "source", files)
    write(site := tmp_path / "site", files | {"pkg/native.so": ""})
    monkeypatch.syspath_prepend(TEMPLATES / "steps")
    add_live_import = runpy.run_path(str(TEMPLATES / "steps/local_package.py"))["add_live_import"]
    editable = add_live_import({"name": "pkg", "directory": "."}, source, set(source.rglob("*.*")), site)
    assert {path.name for path in editable} == ({"__init__.py"} if module else {"__init__.py", "config.txt"})


def test_paths_from_a_modules_file_lead_into_the_checkout(checkout, python):
    assert python("import pkg; print(pkg.__file__)") == str(checkout / "pkg/__init__.py")


def test_with_no_checkout_the_installed_copy_stands_alone(checkout, python):
    shutil.rmtree(checkout)
    assert python("import pkg.model, pkg.ops; print(pkg.model.size, pkg.ops.table)") == "1 built"
