"""The compile cache and the count of opened files that a local package's build uses, with the real gcc."""

import os
import runpy
import shutil
import subprocess
import sys

import pytest

from envbuild.util.resources import TEMPLATES

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc for Linux")

FILES = {"main.c": '#include "a b.h"\nint main() { return NUMBER + MORE; }\n', "second/a b.h": "#define NUMBER 1\n"}


@pytest.fixture
def build(tmp_path, write):
    """Builds the program as a new container would. Returns its exit status, and whether anything was compiled."""
    script = runpy.run_path(str(TEMPLATES / "steps/compile_cache.py"))
    for name, text in {**FILES, "options": "-DMORE=0"}.items():
        write(name, text)
    (tmp_path / "cache").mkdir()

    def build(*options):
        gcc = write("bin/gcc", f'#!/bin/sh\necho " $* " >> {tmp_path}/calls\nexec {shutil.which("gcc")} "$@"\n')
        gcc.chmod(0o755)
        write("calls", "")
        script["install"](tmp_path / "cache", {"PATH": str(tmp_path / "bin")}, tmp_path)
        compile_line = ["bin/gcc", "-Ifirst", "-Isecond", "@options", *options, "-c", "main.c", "-o", "main.o"]
        subprocess.run(compile_line, check=True)
        subprocess.run(["bin/gcc", "main.o", "-o", "main"], check=True)
        (tmp_path / "main.o").unlink()
        return subprocess.run(["./main"]).returncode, " -c " in (tmp_path / "calls").read_text()

    return build


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("train.py", "edited", (1, False)),
        ("main.c", "int main() { return 5; }", (5, True)),
        ("second/a b.h", "#define NUMBER 2", (2, True)),
        ("first/a b.h", "#define NUMBER 3", (3, True)),
        ("options", "-DMORE=3", (4, True)),
    ],
)
def test_an_object_is_reused_only_if_all_that_the_compiler_read_is_unchanged(build, write, name, text, expected):
    assert build() == (1, True)
    write(name, text)
    assert build() == expected


def test_a_file_of_any_name_can_shadow_an_input(build, write):
    write("main.c", '#include "body"')
    write("second/body", "int main() { return 2; }")
    assert build() == (2, True)
    write("first/body", "int main() { return 3; }")
    assert build() == (3, True)


def test_a_file_that_only_the_assembler_reads_is_never_stale(build, write):
    write("main.c", '__asm__("t: .incbin \\"table\\"");\nextern char t[];\nint main() { return t[0] - 48; }')
    for number in (2, 3):
        write("table", str(number))
        assert build() == (number, True)


def test_other_options_or_variables_compile_again(build, monkeypatch):
    build()
    assert build("-UMORE", "-DMORE=6") == (7, True)
    monkeypatch.setenv("CPATH", "elsewhere")
    assert build() == (1, True)


def test_a_dependency_file_is_restored_with_the_object(build, tmp_path):
    build("-MMD", "-MF", "main.d")
    (tmp_path / "main.d").unlink()
    assert build("-MMD", "-MF", "main.d") == (1, False)
    assert "main.c" in (tmp_path / "main.d").read_text()


def test_a_failed_compilation_is_not_cached(build, write):
    write("main.c", "not C")
    for _ in range(2):
        with pytest.raises(subprocess.CalledProcessError, match=r"main\.c"):
            build()


def test_opens_by_any_process_are_counted(tmp_path, write):
    counting_opens = runpy.run_path(str(TEMPLATES / "steps/opened_files.py"))["counting_opens"]
    for name in ("once", "deep/twice", "never"):
        write(name, "text")
    with counting_opens(tmp_path) as opens:
        subprocess.run(["cat", "once", "deep/twice", "deep/twice"], stdout=subprocess.DEVNULL, check=True)
        os.utime("never")
    assert opens.is_complete
    assert [opens.counts[tmp_path / name] for name in ("once", "deep/twice", "never")] == [1, 2, 0]
