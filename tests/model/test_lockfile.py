import json
from contextlib import suppress
from dataclasses import replace
from datetime import date

import locks
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packages import sha256

from envbuild.errors import BadInput
from envbuild.image.render.dockerfile import dockerfile
from envbuild.model import lockfile
from envbuild.model.lock_spec import Installers, LockSpec, SourceRelease

TEXT = lockfile.dumps(locks.EXTRAS)


def test_the_version_and_the_inputs_are_recorded_and_the_digest_is_that_of_the_file():
    other = replace(locks.EXTRAS, written_by="9.9", inputs=("with: tqdm",))
    read = lockfile.loads(lockfile.dumps(other).encode(), "x")
    assert (read.written_by, read.inputs) == ("9.9", ("with: tqdm",))
    assert lockfile.digest(read) == sha256(lockfile.dumps(other).encode())
    assert replace(locks.EXTRAS, written_by="9.9") == locks.EXTRAS  # so a new version does not rewrite the file


def test_a_changed_package_is_one_line_of_a_diff():
    changed = replace(
        locks.CPU, layers=locks.CPU.layers | {"python": (locks.file("python", "conda-forge", "a/b.conda"),)}
    )
    assert len(set(lockfile.dumps(changed).splitlines()) - set(lockfile.dumps(locks.CPU).splitlines())) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_the_same_as_windows_saves_it(encoding):
    assert lockfile.loads(TEXT.replace("\n", "\r\n").encode(encoding), "x") == locks.EXTRAS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "format 3.*Upgrade envbuild"),
        ('"format": 2', '"format": 0', "not a valid lock.*format"),
        ('"layers": {', '"later": 1, "layers": {', "the key 'later'.*Upgrade envbuild"),
        ('"size": 1000', '"size": 1000, "later": 1', "the key 'later'.*Upgrade envbuild"),
        ('"layers": {', '"original": null, "layers": {', "the key 'original'"),
        ("linux/amd64", "linux/riscv64", "the platform 'linux/riscv64'.*Upgrade envbuild"),
        ('"NOTE"', '"A B"', "'A B' is not a valid variable name"),
        ("$HOME", r"\n", "is not a valid variable value"),
        ('"layers": {', r'"inputs": ["\u001b[2J"], "layers": {', "input line"),
        ("20260713T", "20261399T", "month"),
        ('"size": 1000', '"size": -1', "size"),
        ('"format": 2,', "", "no format number"),
        ('"layers": {', '<<<<<<< HEAD\n"layers": {', r"line \d+"),
        ("pool/main/l/less", "../../etc", "'../../etc/less_1.0_amd64.deb' is not a valid file path"),
        ('"name": "tqdm"', r'"name": "tqdm\nRUN evil"', "package name"),
        ('"subdirectory": "python"', '"subdirectory": "a; evil"', "directory"),
        ("https://git.example/helper", "ext::evil", "URL"),
        ('"source": "debian"', '"source": "elsewhere"', "source"),
        ('"size": 1000', '"size": "large"', r"layers\[.*size"),
        ('{"debian": "20260713T000000Z"}', "{}", "snapshot"),
        ('"python": [', '"devel": [', "no python layer"),
    ],
)
def test_a_bad_lock_is_rejected_with_the_cause(old, new, message):
    with pytest.raises(BadInput, match=message):
        lockfile.loads(TEXT.replace(old, new).encode(), "x")


def test_a_huge_file_is_rejected():
    with pytest.raises(BadInput, match="over 5 MB"):
        lockfile.loads(b" " * 6_000_000, "x")


def locations(value):
    keys = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    for key in keys:
        yield value, key
        yield from locations(value[key])


@given(st.data(), st.none() | st.integers() | st.just([]) | st.text(max_size=3).map("a{}\nRUN evil".format))
def test_any_change_is_rejected_or_adds_no_instruction(data, value):
    document = json.loads(lockfile.dumps(replace(locks.EXTRAS, base=locks.ON_BASE.base)))
    parent, key = data.draw(st.sampled_from(list(locations(document))))
    parent[key] = value
    with suppress(BadInput):
        assert "evil" not in dockerfile(lockfile.loads(json.dumps(document).encode(), "x"))


def test_a_lock_specs_digest_covers_only_its_encoded_fields():
    """Locks and labels store it, so a field added to LockSpec must not change it."""
    lock_spec = LockSpec(locks.CPU.environment, ("tensorflow==2.9.3",), date(2023, 2, 14), Installers("2", "1", ()))
    stated = (
        '{"as_of":"2023-02-14","environment":{"frameworks":[{"name":"tensorflow","version":"2.9.3"}],'
        '"name":"tf2.9.3-cpu-py3.10","python":"3.10"},"installers":{"micromamba":"2","uv":"1"},'
        '"requirements":["tensorflow==2.9.3"]}'
    )
    assert lockfile.spec_digest(lock_spec) == sha256(stated.encode())
    assert lockfile.spec_digest(replace(lock_spec, source_releases=(SourceRelease("a", "1"),))) == sha256(
        stated.encode()
    )
