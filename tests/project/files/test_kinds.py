"""Recognising envbuild's own output among a project's files."""

from locks import CPU

from envbuild.model.lockfile import dumps
from envbuild.project.files.kinds import is_envbuild_output


def test_a_lock_is_recognised_under_any_name():
    assert is_envbuild_output(dumps(CPU).encode())
    assert is_envbuild_output(b'{\n  "format": 1,\n  "environment": {\n    "name": "torch2.4"')
    assert not is_envbuild_output(b'{\n  "format": 2,\n  "written_by": "my-tool",\n  "rows": []}')
