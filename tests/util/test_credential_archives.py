"""Credentials inside archives."""

import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.util.credentials.archives import is_small_archive, scan_archive

LEAK = b"first\nexport DB_PASS=swordfish\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def tarred_and_gzipped(files):
    return gzip.compress(tarred(files), mtime=0)


def found(content, name="backup"):
    return [(finding.member, finding.line) for finding in scan_archive(content, name)]


FORMATS = [zipped, tarred, tarred_and_gzipped]


@pytest.mark.parametrize("pack", FORMATS)
def test_members_are_judged_by_their_content_and_name(pack):
    files = {"a/env.sh": LEAK, "kaggle.json": b'{"key": "3f9a1c7e5b2d4a6f8c0e1b3d5a7f9c2e"}', ".env": b"A=1\nB=2"}
    assert found(pack(files)) == [("a/env.sh", 2), ("kaggle.json", 1)]
    assert found(pack({"in.zip": zipped({"env.sh": LEAK})})) == [("in.zip/env.sh", 2)]


def test_a_gzip_file_is_scanned_as_the_file_that_it_holds():
    assert found(gzip.compress(LEAK), "env.sh.gz") == [(None, 2)]
    assert found(gzip.compress(b"password = password2"), "a.py.gz") == []


def test_a_damaged_member_does_not_hide_the_next():
    content = zipped({"a.txt": b"a" * 100, "env.sh": LEAK})
    assert found(content.replace(b"a.txt", b"b.txt", 1)) == [("env.sh", 2)]


def test_unpacking_stops_at_the_limits():
    assert found(zipped({"a.sh": LEAK, "zeros": bytes(21 * 10**6), "b.sh": LEAK})) == [("a.sh", 2)]
    assert found(zipped({**{str(number): b"" for number in range(2000)}, "b.sh": LEAK})) == []
    assert not is_small_archive(io.BytesIO(tarred({"weights": bytes(6 * 10**6)})))
    nested = LEAK
    for _ in range(50):
        nested = gzip.compress(nested)
    assert found(nested) == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(0, 700), st.binary(max_size=4), st.booleans())
def test_a_damaged_archive_raises_nothing(pack, position, damage, is_cut):
    content = pack({"a.txt": b"ordinary text\n" * 9})
    position %= len(content)
    assert found(content[:position] + damage + (b"" if is_cut else content[position + len(damage) :])) == []
