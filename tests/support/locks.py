"""Small locks of each shape, with made-up hashes."""

from dataclasses import replace

from packages import sha256

from envbuild.model.environment import Environment, Framework, GpuSupport
from envbuild.model.lock import BaseImage, Lock, LockedFile


def file(name, source, path, **more):
    return LockedFile(name, "1.0", source, path, 1000, sha256(path.encode()), **more)


CPU = Lock(
    Environment("tf2.9.3-cpu-py3.10", (Framework("tensorflow", "2.9.3"),), "3.10"),
    sha256(b"recipe"),
    {"debian": "20260713T000000Z"},
    {
        "installers": (
            file("micromamba", "conda-forge", "linux-64/micromamba-1.0-0.tar.bz2"),
            file("setuptools", "pypi", "setuptools-1.0-py3-none-any.whl"),
            file("uv", "pypi", "uv-1.0-py3-none-manylinux1_x86_64.whl"),
        ),
        "base": (file("base-passwd", "debian", "pool/main/b/base-passwd/base-passwd_1.0_amd64.deb"),),
        "python": (file("python", "conda-forge", "linux-64/python-1.0-0.conda"),),
        "framework": (
            file("tensorflow", "pypi", "tensorflow-1.0-cp310-cp310-manylinux1_x86_64.whl"),
            file("termcolor", "pypi", "termcolor-1.0.tar.gz"),
        ),
    },
    written_by="0.2.0",  # so that a new version does not change the digests in golden files
)

GPU = replace(
    CPU,
    environment=replace(
        CPU.environment,
        name="tf2.9.3-cuda11.2-py3.10",
        gpu=GpuSupport("11.2", "8.1", "450.80.02", "11.0", ("7.5", "8.6")),
    ),
    layers={
        **CPU.layers,
        "cuda": (
            file("cudatoolkit", "conda-forge", "linux-64/cudatoolkit-1.0-0.conda", take=("libraries", "compiler")),
        ),
        "cudnn": (file("cudnn", "conda-forge", "linux-64/cudnn-1.0-0.tar.bz2", take=("libraries",)),),
    },
)

EXTRAS = replace(
    GPU,
    environment=replace(GPU.environment, variables={"NOTE": 'a "quoted" $HOME \\'}),
    layers={
        **GPU.layers,
        "builders": (
            file("g++", "debian", "pool/main/g/gcc/g++_1.0_amd64.deb"),
            file("setuptools", "pypi", "setuptools-1.0-py3-none-any.whl"),
        ),
        "apt": (file("less", "debian", "pool/main/l/less/less_1.0_amd64.deb"),),
        "packages": (
            file("helper", "git", "5f2b82e5.tar", url="https://git.example/helper", subdirectory="python"),
            file("tqdm", "pypi", "tqdm-1.0-py3-none-any.whl"),
        ),
    },
)

ON_BASE = replace(
    CPU,
    snapshots={},
    layers={name: files for name, files in CPU.layers.items() if name != "base"},
    base=BaseImage("company/base:1", f"company/base@sha256:{sha256(b'base')}", {"PATH": "/company/bin:/usr/bin:/bin"}),
)
