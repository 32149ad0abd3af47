"""The files that adapt Triton to the driver, in a real Python with gcc. The driver and Triton are stand-ins."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import fake_driver
import locks
import pytest

from envbuild.image.render import render
from envbuild.image.render.support_files import triton_files

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs Linux and gcc")

TRITON = locks.file("triton", "pypi", "triton-1.0-py3-none-any.whl")
LOCK = replace(locks.GPU, layers=locks.GPU.layers | {"framework": (*locks.GPU.layers["framework"], TRITON)})
VARIABLES = "import triton, json, os; print(json.dumps(dict(os.environ)))"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def ptxas(path, release):
    write(path, f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.89'\n").chmod(0o755)
    return str(path)


@pytest.fixture
def python(tmp_path):
    """Runs a program with the driver on LD_LIBRARY_PATH only, as under Apptainer."""
    for name, text in triton_files(LOCK).items():
        write(tmp_path / "site" / name, text)
    for package in ("triton", "triton/common"):
        write(tmp_path / "site" / package / "__init__.py", "")
    (tmp_path / "driver").mkdir()

    def run(program, *, cuda=12020, **variables):
        if cuda:
            fake_driver.install(tmp_path / "driver", {"A100": "8.0"}, cuda=cuda)
        path = f"{tmp_path}/cuda/bin:/usr/bin:/bin"
        env = {"PATH": path, "LD_LIBRARY_PATH": str(tmp_path / "driver"), **variables}
        start = f"import site; site.addsitedir({str(tmp_path / 'site')!r})\n"
        return subprocess.check_output([sys.executable, "-S", "-c", start + program], env=env, text=True, cwd=tmp_path)

    return run


@pytest.mark.parametrize("has_link", [True, False], ids=["libcuda.so", "only libcuda.so.1"])
@pytest.mark.parametrize("module", ["triton.compiler", "triton.common.build"], ids=["2.0", "2.1"])
def test_a_triton_that_ignores_the_library_path_links_against_the_driver(python, tmp_path, module, has_link):
    write(tmp_path / "site" / f"{module.replace('.', '/')}.py", "def libcuda_dirs(): return []")
    write(
        tmp_path / "main.c", "int cuDriverGetVersion(int *); int version() { int v; cuDriverGetVersion(&v); return v; }"
    )
    if has_link:
        (tmp_path / "driver/libcuda.so").symlink_to("libcuda.so.1")
    program = f"""
import ctypes, subprocess, {module} as build
options = ["-L" + directory for directory in build.libcuda_dirs()]
subprocess.run(["gcc", "main.c", "-shared", "-fPIC", "-lcuda", "-o", "main.so", *options], check=True)
print(ctypes.CDLL("./main.so").version())
"""
    assert python(program) == "12020\n"


@pytest.mark.parametrize(
    ("driver", "locked", "replaced"),
    [
        (11040, "11.8", {"TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"}),
        (12020, "11.8", set()),  # CUDA 11's ptxas cannot compile Triton's code for Hopper
        (12090, "12.9", {"TRITON_PTXAS_BLACKWELL_PATH"}),
        (13000, "12.9", set()),
    ],
)
def test_a_ptxas_is_replaced_only_if_it_is_too_new_for_the_driver(python, tmp_path, driver, locked, replaced):
    ptxas(tmp_path / "site/triton/backends/nvidia/bin/ptxas", "12.8")
    ptxas(tmp_path / "site/triton/backends/nvidia/bin/ptxas-blackwell", "13.1")
    ours = ptxas(tmp_path / "cuda/bin/ptxas", locked)
    found = json.loads(python(VARIABLES, cuda=driver))
    assert {name: value for name, value in found.items() if "PTXAS" in name} == dict.fromkeys(replaced, ours)


def test_the_users_settings_win(python, tmp_path):
    ptxas(tmp_path / "site/triton/third_party/cuda/bin/ptxas", "12.1")
    ptxas(tmp_path / "cuda/bin/ptxas", "11.8")
    mine = {"TRITON_PTXAS_PATH": "/my/ptxas", "TRITON_LIBCUDA_PATH": "/my/driver"}
    assert mine.items() <= json.loads(python(VARIABLES, cuda=11040, **mine)).items()


def test_a_program_that_does_not_import_triton_is_unaffected(python):
    assert python("import os, sys; print('ctypes' in sys.modules, 'TRITON' in str(os.environ))") == "False False\n"


@pytest.mark.skipif(os.system("/sbin/ldconfig -p 2>&1 | grep -q libcuda.so") == 0, reason="this machine has a driver")
def test_triton_imports_with_no_driver(python):
    assert [name for name in json.loads(python(VARIABLES, cuda=None)) if "TRITON" in name] == []


def test_only_a_gpu_image_with_triton_gets_the_files():
    on_cpu = replace(LOCK, environment=locks.CPU.environment)
    has_layer = [any(layer.name == "triton" for layer in render(lock).layers) for lock in (LOCK, locks.GPU, on_cpu)]
    assert has_layer == [True, False, False]
