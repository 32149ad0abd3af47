import pytest
from planning import matrix

from envbuild.errors import BadInput
from envbuild.matrix import load
from envbuild.matrix.consistency import inconsistencies
from envbuild.matrix.versions import Span, reaches
from envbuild.util.resources import MATRIX

TEXT = MATRIX.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("span", "inside", "outside"),
    [
        ("2.5-2.11", ["2.5", "2.9.3", "2.11.1"], ["2.4.4", "2.12"]),
        ("2.1", ["2.1.4"], ["2.10"]),
        ("9.11-", ["10"], ["9.2"]),
    ],
)
def test_a_range_holds_the_patches_of_both_ends(span, inside, outside):
    assert [version in Span(span) for version in inside + outside] == [True] * len(inside) + [False] * len(outside)


def test_drivers_compare_part_by_part_and_a_branch_counts_as_its_last():
    assert reaches("450.102.04", "450.80.02") and reaches("450", "450.80.02") and not reaches("450.51", "450.80.02")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\n")])
def test_a_copy_as_windows_saves_it_reads_the_same(tmp_path, encoding, newline):
    (path := tmp_path / "copy.yaml").write_text(TEXT, encoding=encoding, newline=newline)
    assert (load(path).frameworks, load(path).path) == (matrix().frameworks, str(path))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format: 1", "format: 2", "Upgrade envbuild"),
        ("format: 1", "", "no format number"),
        ("format: 1", "format: 1\nformat: 1", "'format' twice"),
        ("format: 1", "format: 1\na: &a [1]\nb: [*a, *a]", "alias"),
        ("format: 1", "format: 1\na: " + "[" * 50_000, "nests too deeply|nesting depth"),
        ("format: 1", "format: 1\n\tx: 1", r"line \d+"),
        ("format: 1", "format: 1\n" + "#" * 2_000_000, "over 2 MB"),
        ("title: JAX", "titel: JAX", "unknown field `titel`"),
        ("date: 2022-11-16", "date: 16.11.2022", r"releases\[\d+\].date"),
        ("version: 2.9.3,", "version: '2.9.3; rm',", r"releases\[\d+\].version"),
        ("version: 2.9.3,", "version: 2.9.2,", "only once"),
        ("versions: 2.5-2.11,", "versions: 2.11-2.5,", "ends before it starts"),
        ("versions: 2.5-2.11,", "versions: 2.5-2.10,", "2.11.0 has no build"),
        ("2.5-2.11, cuda: 11.2,", "2.5-2.11, cuda: 11.9,", "CUDA 11.9 is not listed"),
        ("2.5-2.11, cuda: 11.2, cudnn: 8.1", "2.5-2.11, cuda: 11.2, cudnn: 8.3", "no libraries supply"),
        ("source: tf-guide", "source: hearsay", "'hearsay' is not listed"),
        ("protobuf: <3.21", "protobuf: 3.21", "not a valid bound"),
        (" GT 710: 3.5,", "", "capabilities of GT 710"),
        ("g5.*: A10G", "g5.*: A11", "A11 is not listed"),
        ("pytorch: https://", "pytorch: file://", "URL for pytorch"),
    ],
    ids=lambda value: value[:24],
)
def test_a_damaged_matrix_is_rejected_with_the_cause(tmp_path, old, new, said):
    assert old in TEXT
    (path := tmp_path / "damaged.yaml").write_text(TEXT.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(BadInput, match=said):
        load(path)


@pytest.mark.parametrize("data", [b"", b"- a list", b"\x89PNG\r\n\x1a\n\x00", b"? [a]\n: b"])
def test_another_kind_of_file_is_rejected(tmp_path, data):
    (path := tmp_path / "other").write_bytes(data)
    with pytest.raises(BadInput, match="is not a valid matrix"):
        load(path)


def test_the_built_in_matrix_is_consistent():
    assert list(inconsistencies(load())) == []
