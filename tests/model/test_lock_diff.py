"""How the changes between two locks are listed."""

from dataclasses import replace

import locks

from envbuild.cli.changes import print_changes
from envbuild.model.lock_diff import changes

NINJA = locks.file("ninja", "pypi", "ninja-1-py3-none-any.whl")
TQDM = locks.file("tqdm", "pypi", "tqdm-1-py3-none-any.whl")


def lock_with(**layers):
    return replace(locks.CPU, layers=locks.CPU.layers | layers)


def test_build_tools_are_marked_and_come_last(capsys):
    print_changes(changes(locks.CPU, lock_with(toolchain=(NINJA,), packages=(TQDM,))))
    assert capsys.readouterr().out.splitlines() == [
        f"  + tqdm   {TQDM.version}",
        f"  + ninja  {NINJA.version}  (build tool, not in the image)",
    ]


def test_a_build_tool_that_joins_the_image_is_an_addition():
    (change,) = changes(lock_with(toolchain=(NINJA,)), lock_with(toolchain=(NINJA,), packages=(NINJA,)))
    assert (change.name, change.old, change.build_tool) == ("ninja", None, False)
