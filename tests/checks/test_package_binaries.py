"""The libraries, symbols and GPU code of added packages, against a real compiler and the real loader."""

from dataclasses import replace

import pytest
from installed import EXTENSION, Site
from libraries import compile_library, fatbin, needs_gcc

from envbuild.model.environment import GpuSupport
from envbuild.model.lock import SourceBuild

pytestmark = needs_gcc

GPU = GpuSupport("12.4", "9.1", "525.60.13", "12.0", ("7.5", "8.6", "9.0"))


def calling(symbol):
    return f"void {symbol}(void); void call(void) {{ {symbol}(); }}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site, away = Site(tmp_path_factory.mktemp("site")), tmp_path_factory.mktemp("away")
    names = ("libgone.so.1", "libgone2.so.1", "libcudnn.so.99", "libcuda.so.1")
    gone, gone_too, cudnn, driver = (compile_library(away / name) for name in names)
    core = compile_library(site.path / "torch/libcore.so", calling("bound_lazily"))
    site.add("torch")

    def package(name, libraries, source=""):
        for filename, options in libraries.items():
            compile_library(site.path / name / filename, **options)
        site.add(name, source)

    kernels = fatbin("sm_70", "sm_80", "sm_90") * 2
    package("lazy", {"libx.so": {"links": [gone]}})
    package("eager", {f"x{EXTENSION}": {"links": [gone, gone_too]}}, "from . import x")
    package("stale", {"libops.so": {"source": calling("renamed"), "links": [core]}, "libok.so": {}})
    package("runtime", {"libcpu.so": {}, "libgpu.so": {"links": [cudnn], "code": kernels}})
    package("bridge", {"libmain.so": {}, "libbridge.so": {"links": [gone]}})
    package("variants", {"libx11.so": {"links": [cudnn]}, "libx12.so": {"code": kernels}})
    package("extension", {"libx.so": {"source": calling("call"), "links": [core]}})
    package("python", {"libx.so": {"source": calling("PyErr_Clear")}})
    package("driven", {"libx.so": {"source": calling("cuInit"), "links": [driver]}})
    package("kepler", {"libx.so": {"code": fatbin("sm_35") * 2}})
    package("ampere", {"libx.so": {"code": fatbin("sm_80") * 2}})
    package("tiny", {"libx.so": {"code": fatbin("sm_80")}})
    site.add("interpreted")
    return site


@pytest.fixture(scope="module")
def report(site):
    return site.check(site.lock(tuple(site.names), GPU))


def faults(report, name):
    return [(one.kind, one.missing, one.about, one.fatal) for one in report.faults if one.package == name]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lazy", [("missing-library", "libgone.so.1", None, True)]),
        ("eager", [("missing-library", "libgone.so.1", None, True), ("missing-library", "libgone2.so.1", None, True)]),
        ("stale", [("undefined-symbol", "renamed", "torch", True)]),
        ("runtime", [("missing-library", "libcudnn.so.99", None, True)]),
        ("bridge", [("missing-library", "libgone.so.1", None, False)]),
        ("kepler", [("gpu-code", "7.5,8.6,9.0", None, True)]),
        ("ampere", [("gpu-code", "7.5,9.0", None, False)]),
    ],
)
def test_a_fault_is_fatal_if_the_package_cannot_do_its_work(report, name, expected):
    assert faults(report, name) == expected


@pytest.mark.parametrize("name", ["variants", "extension", "python", "driven"])
def test_what_links_when_it_is_used_is_no_fault(report, name):
    assert faults(report, name) == []


def test_the_advice_for_a_cuda_library_names_what_the_image_has(report):
    assert "CUDA 12.4 and cuDNN 9.1" in next(row.detail for row in report.checks if row.name == "runtime.binaries")


def test_gpu_code_must_support_the_planned_gpu(site):
    report = site.check(site.lock(("ampere", "variants"), GPU), capabilities=("9.0",))
    assert [check.name for check in report.checks if check.status == "failed"] == ["ampere.gpu-code"]


@pytest.mark.parametrize(
    ("name", "named", "expected"),
    [
        ("tiny", (), [("gpu-code", "7.5,9.0", None, True)]),
        ("python", ("python",), [("no-kernels", None, None, True)]),
        ("python", (), [("no-kernels", None, None, False)]),
        ("interpreted", ("interpreted",), [("no-kernels", None, None, False)]),
    ],
)
def test_what_was_compiled_here_must_have_code_for_every_gpu_of_the_lock(site, name, named, expected):
    lock = replace(site.lock(named, GPU), builds=(SourceBuild(name, (), architectures=("7.5", "8.0", "9.0")),))
    assert faults(site.check(lock), name) == expected


def test_a_cpu_image_needs_no_cuda_library_and_no_gpu_code(site):
    report = site.check(site.lock(("runtime", "kepler")))
    assert [check.name for check in report.checks if check.status == "failed"] == []
