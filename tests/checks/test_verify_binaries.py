"""The reading of ELF files, against libraries that a real compiler and the real loader handle."""

import ctypes
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from installed import bare_python
from libraries import compile_library, fatbin, needs_gcc

from envbuild.checks import verify_target
from envbuild.checks.inventory import take_inventory
from envbuild.checks.libraries import check_driver_stub, check_generation, check_loading, read_binaries
from envbuild.checks.scripts import stub
from envbuild.checks.target import open_interpreter
from envbuild.frameworks.scripts.elf import Library, Unreadable
from envbuild.matrix import load

pytestmark = needs_gcc


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A directory on the target's sys.path, with an empty `torch` package in it."""
    (tmp_path / "site/torch").mkdir(parents=True)
    (tmp_path / "site/torch/__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    return tmp_path / "site"


def read_torch():
    return read_binaries(open_interpreter(sys.executable), "torch", cudnn=None, have_driver=False)


def test_gpu_code_is_read_for_each_source_file(tmp_path):
    code = fatbin("sm_70", "sm_80", "compute_80") + bytes(8) + fatbin("sm_90a", "sm_100f", "lto_90") + fatbin("lto_90")
    library = Library(str(compile_library(tmp_path / "libx.so", code=code)))
    assert library.gpu_code() == ["compute_80 sm_70 sm_80", "sm_100f sm_90a"]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return compile_library(tmp_path_factory.mktemp("elf") / "libx.so", code=fatbin("sm_70") * 3)


@given(st.data())
def test_a_library_cut_anywhere_is_reported_as_truncated(sample, data):
    whole = sample.read_bytes()
    (cut := sample.with_name("cut.so")).write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(Unreadable, match="is truncated"):
        Library(str(cut))


@given(st.data())
def test_damaged_gpu_code_is_read_to_an_end(sample, data):
    whole, code = sample.read_bytes(), fatbin("sm_70") * 3
    at, junk = data.draw(st.integers(0, len(code) - 8)), data.draw(st.binary(min_size=1, max_size=8))
    damaged = code[:at] + junk + code[at + len(junk) :]
    (path := sample.with_name("damaged.so")).write_bytes(whole.replace(code, damaged))
    found = Library(str(path)).gpu_code()
    assert len(found) <= 3
    assert found[: at // (len(code) // 3)] == ["sm_70"] * (at // (len(code) // 3))


def test_a_linker_script_is_not_a_library(tmp_path):
    (tmp_path / "libx.so").write_text("INPUT(libx.so.1)\n" * 10)
    with pytest.raises(Unreadable, match="not a 64-bit Linux library"):
        Library(str(tmp_path / "libx.so"))


def test_the_driver_stub_loads_and_returns_no_device(tmp_path):
    names = [f"cuCall{number}" for number in range(300)]
    (tmp_path / "stub.so").write_bytes(stub.library("libenvbuildtest.so.1", names, stub._NO_DEVICE))
    ctypes.CDLL(str(tmp_path / "stub.so"))
    by_soname = ctypes.CDLL("libenvbuildtest.so.1")
    assert {getattr(by_soname, name)() for name in names} == {100}
    assert not hasattr(by_soname, "cuOther")


def test_libraries_that_link_the_driver_load_without_one(site, tmp_path):
    driver = compile_library(tmp_path / "elsewhere/libcuda.so.1", "int cuInit() { return 0; }")
    calls = "int cuInit(); int start() { return cuInit(); }"
    fft = compile_library(site / "nvidia/cufft/lib/libcufft.so.99", calls, links=[driver])
    compile_library(site / "torch/lib/libtorch_cuda.so", calls, links=[driver, fft])
    binaries = read_torch()
    assert (binaries.links_driver, binaries.driver_symbols) == (True, ("cuInit",))
    assert check_loading(binaries).detail == "every CUDA library loads: libcufft.so.99"


def test_a_framework_that_links_the_driver_is_imported_with_the_stub(site, tmp_path):
    driver = compile_library(tmp_path / "elsewhere/libcuda.so.1", "int cuInit() { return 0; }")
    own = compile_library(site / "torch/lib/libtorch.so", "int cuInit(); int go() { return cuInit(); }", links=[driver])
    (site / "numpy.py").touch()
    (site / "torch/__init__.py").write_text(
        f"import ctypes, types\n__version__ = str(ctypes.CDLL({str(own)!r}).go())\n"
        "version, _C = types.SimpleNamespace(cuda=None), None"
    )
    target = bare_python(tmp_path / "python")
    if take_inventory(target).driver:
        pytest.skip("this machine has a driver")
    imported = next(check for check in verify_target(target, matrix=load()).checks if check.name == "torch.import")
    assert imported.detail == "version 100, using a temporary stub in place of the NVIDIA driver"


@pytest.mark.parametrize(("tags", "winner"), [("--disable-new-dtags", "own"), ("--enable-new-dtags", "configured")])
def test_the_search_agrees_with_the_real_loader(site, tmp_path, monkeypatch, tags, winner):
    for directory in ("own", "configured"):
        fft = compile_library(tmp_path / directory / "libcufft.so.99")
    options = [f"-Wl,{tags},-rpath,$ORIGIN/../../../own"]
    torch = compile_library(site / "torch/lib/libtorch_cuda.so", links=[fft], options=options)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "configured"))
    assert f"/{winner}/libcufft" in subprocess.check_output(["ldd", torch], text=True)
    assert read_torch().library("cufft").path == str(tmp_path / winner / "libcufft.so.99")


def test_a_preloaded_library_counts_wherever_it_is(site, tmp_path, monkeypatch):
    fft = compile_library(tmp_path / "elsewhere/libcufft.so.99")
    compile_library(site / "torch/lib/libtorch_cuda.so", links=[fft])
    assert check_loading(read_torch()).status == "failed"
    monkeypatch.setenv("LD_PRELOAD", str(fft))
    assert check_loading(read_torch()).status == "passed"


def test_statically_linked_libraries_do_not_count_as_the_frameworks_own_code(site):
    code = fatbin("sm_37", "sm_70") * 15 + fatbin("sm_80") * 100
    compile_library(site / "torch/lib/libtorch_cuda.so", code=code)
    binaries = read_torch()
    assert (binaries.code, binaries.embedded_code) == (("sm_37", "sm_70"), ("sm_37", "sm_70", "sm_80"))


def test_a_library_that_crashes_as_it_loads_is_named(site):
    crash = "__attribute__((constructor)) static void crash() { *(volatile int *)0 = 1; }"
    fft = compile_library(site / "nvidia/cufft/lib/libcufft.so.99", crash)
    compile_library(site / "torch/lib/libtorch_cuda.so", links=[fft])
    assert (
        check_loading(read_torch()).detail
        == "Loading libcufft.so.99 failed: Python was terminated by a segmentation fault"
    )


@pytest.mark.parametrize(
    ("runtime", "blas", "status"), [("10.1", 10020, "failed"), ("10.1", 10010, "passed"), ("11.0", 11080, "passed")]
)
def test_a_generation_is_a_minor_before_cuda_11_and_a_major_since(site, runtime, blas, status):
    directory = site / "nvidia/all/lib"
    links = [
        compile_library(directory / f"libcudart-test.so.{runtime}"),
        compile_library(directory / "libcublas.so.99", f"long cublasGetCudartVersion() {{ return {blas}; }}"),
    ]
    compile_library(site / "torch/lib/libtorch_cuda.so", links=links)
    assert check_generation(read_torch()).status == status


DRIVER = """
#include <string.h>
int cuInit(int flags) { return STATUS; }
int cuGetErrorName(int status, const char **name) { *name = "CUDA_ERROR_TEST"; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, device ? "Tesla T4" : "NVIDIA A10"); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? 8 - device : attribute == 76 ? 6 - device : -1; return 0;
}
"""


@pytest.fixture
def inventory_with_driver(tmp_path, monkeypatch):
    def take(status):
        compile_library(tmp_path / "libcuda.so.1", DRIVER, options=[f"-DSTATUS={status}"])
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
        return take_inventory(open_interpreter(sys.executable))

    return take


def test_gpus_are_read_from_the_driver(inventory_with_driver):
    cards = inventory_with_driver(0).gpus
    assert [(card.name, card.capability) for card in cards] == [("NVIDIA A10", "8.6"), ("Tesla T4", "7.5")]


@pytest.mark.parametrize(("status", "verdict"), [(34, "failed"), (-1, "failed"), (100, "passed"), (803, "passed")])
def test_a_stub_is_distinguished_from_a_driver_with_no_gpu(inventory_with_driver, status, verdict):
    inventory = inventory_with_driver(status)
    assert inventory.driver.error == f"cuInit returned CUDA_ERROR_TEST ({status})"
    assert check_driver_stub(inventory, in_image=False).status == verdict
