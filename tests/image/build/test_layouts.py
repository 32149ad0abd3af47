import io
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packages import conda, deb, locked, tar, zipped

from envbuild.cache import tars
from envbuild.errors import BadInput
from envbuild.image.build import layouts
from envbuild.model.image_spec import EPOCH, Archive


def unpack(cache, layout, filename, data, take=(), site_packages=None, source="conda-forge"):
    """The archive's files and links, in the form that `tar` takes."""
    file = locked(filename, data, source, take=take)
    stream = layouts.unpack(Archive("x", layout, (file,), site_packages), [cache.put([data])])
    entries = tars.read(io.BytesIO(b"".join(stream)))
    return {info.name: content.read() if content else info.linkname for info, content in entries if not info.isdir()}


TOOLKIT = {
    "lib/libcublas.so.11.4": b"blas",
    "lib/libcublas.so.11": "libcublas.so.11.4",
    "lib/libcublas_static.a": b"large",
    "lib/libnppc.so.11": b"unused",
    "lib/stubs/libcuda.so": b"stub",
    "lib/libdevice.10.bc": b"device",
    "include/crt/host_defines.h": b"header",
    "info/licenses/NVIDIA_EULA": b"terms",
}


@pytest.mark.parametrize(
    ("filename", "data"),
    [("a.conda", conda(TOOLKIT)), ("a.tar.bz2", tar(TOOLKIT, "bz2")), ("a.deb", deb(TOOLKIT))],
    ids=["conda", "bzip2", "deb"],
)
def test_every_kind_of_cuda_package_gets_one_layout(cache, filename, data):
    assert unpack(cache, "cuda", filename, data, take=("libraries",)) == {
        "usr/local/cuda/lib64/libcublas.so.11.4": b"blas",
        "usr/local/cuda/lib64/libcublas.so.11": "libcublas.so.11.4",
        "usr/local/cuda/licenses/thing/NVIDIA_EULA": b"terms",
    }


@pytest.mark.parametrize("is_installed", [True, False])
def test_bzip2_is_unpacked_in_parallel_on_every_python_that_has_the_library(cache, monkeypatch, is_installed):
    library, opened = pytest.importorskip("indexed_bzip2"), []
    monkeypatch.setattr(
        library, "open", lambda path, open=library.open, **more: opened.append(path) or open(path, **more)
    )
    monkeypatch.setattr(sys, "version_info", (3, 14, 0))
    if not is_installed:
        monkeypatch.setitem(sys.modules, "indexed_bzip2", None)
    found = unpack(cache, "cuda", "a.tar.bz2", tar(TOOLKIT, "bz2"), take=("libraries",))
    assert (found["usr/local/cuda/lib64/libcublas.so.11.4"], bool(opened)) == (b"blas", is_installed)


def test_a_wheels_libraries_get_their_plain_names_on_request(cache):
    found = unpack(cache, "cuda", "a.whl", zipped({"nvidia/lib/libcudnn.so.8": b"dnn"}), take=("libraries", "links"))
    assert found == {"usr/local/cuda/lib64/libcudnn.so.8": b"dnn", "usr/local/cuda/lib64/libcudnn.so": "libcudnn.so.8"}


def test_headers_and_compiler_are_taken_on_request(cache):
    assert set(unpack(cache, "cuda", "a.conda", conda(TOOLKIT), take=("headers", "compiler"))) == {
        "usr/local/cuda/nvvm/libdevice/libdevice.10.bc",
        "usr/local/cuda/include/crt/host_defines.h",
        "usr/local/cuda/licenses/thing/NVIDIA_EULA",
    }


@pytest.mark.parametrize(("root", "target"), [("", "targets/x86_64-linux/"), ("nvidia/cu13/", "nvidia/cu13/")])
def test_devel_takes_what_nvcc_needs_and_no_second_copy_of_a_library(cache, root, target):
    tools = ["bin/nvcc", "bin/ptxas", "bin/crt/link.stub", "nvvm/bin/cicc", "nvvm/libdevice/libdevice.10.bc"]
    files = {root + name: b"tool" for name in [*tools, "bin/nvcc.profile"]}
    files |= {target + name: b"x" for name in ("include/cuda.h", "lib/libcudart_static.a", "lib/libcudart.so.13")}
    files |= {"targets/x86_64-linux/bin/nvcc": "../../../bin/nvcc"}
    unpacked = unpack(cache, "cuda", "a.conda", conda(files), take=("devel",))
    assert b'"-L$(TOP)/lib64"' in unpacked.pop("usr/local/cuda/bin/nvcc.profile")
    assert unpacked == {f"usr/local/cuda/{name}": b"tool" for name in tools} | {
        "usr/local/cuda/include/cuda.h": b"x",
        "usr/local/cuda/lib64/libcudart_static.a": b"x",
    }


def test_debians_nvcc_is_taken_without_the_scripts_and_links_that_tie_it_to_usr(cache):
    own = "usr/lib/nvidia-cuda-toolkit"
    files = {
        "etc/nvcc.profile": b"PATH += /usr/lib",
        "usr/bin/nvcc": b"script",
        "usr/bin/fatbinary": b"tool",
        "usr/include/cuda.h": b"header",
        f"{own}/bin/g++": b"script",
        f"{own}/bin/nvcc": b"tool",
        f"{own}/bin/nvcc.profile": "/etc/nvcc.profile",
        f"{own}/compute-sanitizer/include/sanitizer.h": b"unused",
        "usr/lib/cuda/include/cuda.h": "../../../include/cuda.h",
        "usr/lib/x86_64-linux-gnu/libcudart_static.a": b"runtime",
        "usr/lib/x86_64-linux-gnu/libcudart.so": "libcudart.so.11.0",
    }
    unpacked = unpack(cache, "cuda", "a.deb", deb(files), take=("devel",), source="debian")
    assert b'"-L$(TOP)/lib64"' in unpacked.pop("usr/local/cuda/bin/nvcc.profile")
    assert unpacked.pop("usr/local/cuda/legacy/bin/nvcc").startswith(b"#!/bin/sh")
    assert unpacked == {
        "usr/local/cuda/bin/nvcc": b"tool",
        "usr/local/cuda/bin/fatbinary": b"tool",
        "usr/local/cuda/include/cuda.h": b"header",
        "usr/local/cuda/lib64/libcudart_static.a": b"runtime",
        "usr/local/cuda/lib64/libcudart.a": "libcudart_static.a",
    }


def test_the_legacy_nvcc_ends_its_version_as_cuda_8_did_and_names_gpus_unless_one_is_given(cache, tmp_path):
    nvcc = b'#!/bin/sh\n[ "$1" = --version ] && printf "tools, release 11.8\\nBuild cuda_11.8\\n" || echo "$@"'
    data = deb({"usr/lib/nvidia-cuda-toolkit/bin/nvcc": nvcc})
    for name, content in unpack(cache, "cuda", "a.deb", data, take=("devel",), source="debian").items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o755)

    def run(*words):
        return subprocess.check_output([tmp_path / "usr/local/cuda/legacy/bin/nvcc", *words], text=True)

    assert run("--version") == "tools, release 11.8\n"
    assert run("-arch=sm_61", "a.cu") == "-cudart=shared -Wno-deprecated-gpu-targets -arch=sm_61 a.cu\n"
    assert [word[-5:] for word in run("a.cu").split() if "gencode" in word] == ["sm_35", "sm_50", "sm_60"]


def test_a_cuda_wheel_is_installed_whole_and_linked_to(cache):
    files = {"nvidia/cu13/lib/libcublas.so.13": b"blas", "nvidia/cu13/bin/ptxas": b"as", "n-1.dist-info/METADATA": b"m"}
    files |= {"nvidia/cu13/include/cublas.h": b"header", "nvidia/cu13/include/__init__.py": b""}
    library = "opt/python/lib/nvidia-wheels/nvidia/cu13/lib/libcublas.so.13"
    assert unpack(cache, "cuda", "a.whl", zipped(files)) == {library: b"blas"}
    assert unpack(cache, "cuda-links", "a.whl", zipped(files), site_packages="/site") == {
        **{f"site/{name}": content for name, content in files.items()},
        "site/nvidia/cu13/lib/libcublas.so.13": f"/{library}",
        "usr/local/cuda/lib64/libcublas.so.13": "/site/nvidia/cu13/lib/libcublas.so.13",
        "usr/local/cuda/lib64/libcublas.so": "/site/nvidia/cu13/lib/libcublas.so.13",
        "usr/local/cuda/include/cublas.h": "/site/nvidia/cu13/include/cublas.h",
        "usr/local/cuda/bin/ptxas": "/site/nvidia/cu13/bin/ptxas",
    }


def test_debian_is_unpacked_with_usr_merged(cache):
    unpacked = unpack(cache, "debian", "a.deb", deb({"./bin/sh": b"shell", "./etc/issue": b"hello"}))
    assert (unpacked["bin"], unpacked["usr/bin/sh"], unpacked["etc/issue"]) == ("usr/bin", b"shell", b"hello")


@pytest.mark.parametrize(
    "data",
    [
        deb({"../../etc/passwd": b"x"}),
        deb({"/etc/passwd": b"x"}),
        b"no archive",
        deb({"a": random.Random(1).randbytes(9999)})[:-5000],
    ],
)
def test_a_package_that_escapes_or_is_not_one_is_rejected(cache, data):
    with pytest.raises(BadInput, match=r"a\.deb cannot be unpacked"):
        unpack(cache, "debian", "a.deb", data)


@given(st.dictionaries(st.from_regex(r"([a-c]{1,60}/){0,3}[xyé]{1,60}", fullmatch=True), st.binary(max_size=1500)))
def test_a_written_tar_reads_back_with_directories_first_and_no_dates(files):
    read, directories = {}, {""}
    for info, content in tars.read(io.BytesIO(b"".join(tars.write(tars.of_files(files))))):
        assert info.name.rpartition("/")[0] in directories
        assert (info.mtime, info.uid) == (EPOCH, 0)
        if content:
            read[info.name] = content.read()
        else:
            directories.add(info.name)
    assert read == files
