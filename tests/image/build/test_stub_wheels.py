"""Wheels that are installed as stubs by the real uv, and restored afterwards."""

import io
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest
from packages import sha256, wheel
from uv import find_uv_bin

from envbuild.cache import tars
from envbuild.errors import BadInput
from envbuild.image.build import stub_wheels
from envbuild.image.build.stub_wheels import StubWheels

LARGE = random.Random(0).randbytes(50_000)
FILES = {
    "big/libbig.so": LARGE,
    "big/libtwin.so": LARGE,
    "big/tables.py": b"# " + LARGE.hex().encode(),
    "big/as_long_as_a_token": b"0" * 64,
    "big-1.0.data/platlib/big/moved.so": LARGE[::-1],
    "big-1.0.data/data/share/weights": LARGE[1:],
    "big-1.0.data/scripts/tool": b"#!python\n# " + LARGE.hex().encode(),
}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(stub_wheels, "_LARGE_WHEEL", 1000)
    monkeypatch.setattr(stub_wheels, "_LARGE_FILE", 1000)


def inputs_for(cache, filename, data):
    return {filename: cache.put([data]), "requirements.txt": f"big==1.0 --hash=sha256:{sha256(data)}\n".encode()}


def deflated_and_executable(data):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(packed := io.BytesIO(), "w") as target:
        for entry in source.infolist():
            content = source.read(entry)
            entry.external_attr = (0o100755 if entry.filename.endswith("big.so") else 0o100644) << 16
            target.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def installed(inputs, directory):
    directory.mkdir()
    for name, content in inputs.items():
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
    options = "--prefix result --no-installer-metadata --offline --no-cache --no-index --find-links . --require-hashes"
    command = [find_uv_bin(), "pip", "install", "--python", sys.executable, *options.split(), "-r", "requirements.txt"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add(directory / "result", "result")
    return tars.read(io.BytesIO(packed.getvalue()))


def test_the_layer_is_the_same_to_the_byte(cache, tmp_path):
    filename, data = wheel("big", "1.0", files=FILES)
    inputs = inputs_for(cache, filename, deflated_and_executable(data))
    with StubWheels(cache) as stubs:
        stubbed = stubs.with_stubs(inputs)
        assert LARGE[100:200] not in stubbed[filename].read_bytes()
        filled = b"".join(stubs.restore(installed(stubbed, tmp_path / "stubbed")))
    assert filled == b"".join(tars.write(installed(inputs, tmp_path / "whole")))
    assert list((cache.root / "partial").iterdir()) == []


@pytest.mark.parametrize("damage", ["no zip", "stored", "deflated"])
def test_a_damaged_wheel_is_rejected_by_name(cache, tmp_path, damage):
    filename, data = wheel("big", "1.0", files={"big/libbig.so": LARGE.hex().encode()})
    data = bytearray({"no zip": LARGE, "stored": data, "deflated": deflated_and_executable(data)}[damage])
    data[60] ^= 0xFF
    with StubWheels(cache) as stubs, pytest.raises(BadInput, match=f"{filename} cannot be unpacked"):
        stubbed = stubs.with_stubs(inputs_for(cache, filename, bytes(data)))
        list(stubs.restore(installed(stubbed, tmp_path / "stubbed")))
