import json
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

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


def test_format_1_still_opens_whole():
    """That file stands for the locks that users have stored. It is never rewritten."""
    stored = (Path(__file__).parent / "format-1.lock").read_bytes()
    assert lockfile.loads(stored, "x") == replace(locks.EXTRAS, base=locks.ON_BASE.base)
    assert lockfile.dumps(lockfile.loads(stored, "x")).encode() == stored  # an image's label holds this text's hash


def test_a_changed_package_is_one_line_of_a_diff():
    changed = replace(
        locks.CPU, layers=locks.CPU.layers | {"python": (locks.file("python", "conda-forge", "a/b.conda"),)}
    )
    assert len(set(lockfile.dumps(changed).splitlines()) - set(lockfile.dumps(locks.CPU).splitlines())) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_the_same_as_windows_saves_it(encoding):
    assert lockfile.loads(TEXT.replace("\n", "\r\n").encode(encoding), "x") == locks.EXTRAS


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"format": 1', '"format": 2', "format 2.*Upgrade envbuild"),
        ('"format": 1,', "", "no format number"),
        ('"layers": {', '<<<<<<< HEAD\n"layers": {', r"line \d+"),
        ("pool/main/l/less", "../../etc", "file path"),
        ('"name": "tqdm"', r'"name": "tqdm\nRUN evil"', "package name"),
        ('"subdirectory": "python"', '"subdirectory": "a; evil"', "directory"),
        ("https://git.example/helper", "ext::evil", "address"),
        ('"source": "debian"', '"source": "elsewhere"', "source"),
        ('"size": 1000', '"size": "large"', r"layers\[.*size"),
        ('{"debian": "20260713T000000Z"}', "{}", "snapshot"),
        ('"python": [', '"devel": [', "no python layer"),
    ],
)
def test_a_bad_lock_is_refused_with_the_cause(old, new, said):
    with pytest.raises(BadInput, match=said):
        lockfile.loads(TEXT.replace(old, new).encode(), "x")


def test_a_huge_file_is_refused():
    with pytest.raises(BadInput, match="over 5 MB"):
        lockfile.loads(b" " * 6_000_000, "x")


def locations(value):
    keys = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    for key in keys:
        yield value, key
        yield from locations(value[key])


@given(st.data(), st.none() | st.integers() | st.just([]) | st.text(max_size=3).map("a{}\nRUN evil".format))
def test_any_change_is_refused_or_adds_no_instruction(data, value):
    document = json.loads(lockfile.dumps(replace(locks.EXTRAS, base=locks.ON_BASE.base)))
    parent, key = data.draw(st.sampled_from(list(locations(document))))
    parent[key] = value
    with suppress(BadInput):
        assert "evil" not in dockerfile(lockfile.loads(json.dumps(document).encode(), "x"))


def test_a_recipes_digest_is_that_of_its_stated_fields_alone():
    """Locks and labels store it, so a field added to Recipe must not change it."""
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
