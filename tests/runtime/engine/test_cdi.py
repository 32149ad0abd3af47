"""Which CDI files a version of Podman reads. test_podman.py holds this against a real one."""

import pytest

from envbuild.runtime.engine import cdi

FLAG = "--feature-flag no-additional-gids-for-device-nodes"


def test_the_files_for_nvidias_gpus_are_found_with_their_versions(tmp_path):
    files = {
        "etc/cdi/nvidia.json": '{"cdiVersion":"0.5.0","kind":"nvidia.com/gpu"}',
        "etc/cdi/nvidia.yaml.backup": "cdiVersion: 0.5.0\nkind: nvidia.com/gpu\n",
        "etc/cdi/other.yaml": "cdiVersion: 0.5.0\nkind: example.com/fpga\n",
        "etc/cdi/directory.yaml/file": "",
        "var/run/cdi/nvidia.yaml": "---\ncdiVersion: 0.7.0\nkind: nvidia.com/gpu\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cdi.gpu_files(tmp_path) == {"/etc/cdi/nvidia.json": "0.5.0", "/var/run/cdi/nvidia.yaml": "0.7.0"}


@pytest.mark.parametrize(
    ("files", "podman", "unread", "needs_flag"),
    [
        ({"a": "0.7.0"}, "4.9.3", ["a"], True),
        ({"a": "0.7.0", "b": "1.0.0"}, "5.0.3", ["a", "b"], True),
        ({"a": "0.7.0", "b": "0.5.0"}, "4.9.3", [], True),
        ({}, "4.9.4-rhel", [], True),
        ({"a": "0.7.0"}, "5.1.0", [], False),
        ({}, "10.0.0", [], False),
    ],
)
def test_the_advice_never_writes_a_file_that_podman_cannot_read(files, podman, unread, needs_flag):
    assert cdi.too_new(files, podman) == unread
    assert (FLAG in cdi.advice(files, podman)) == needs_flag
