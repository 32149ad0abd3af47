"""The scripts that run inside a build, run here on real files."""

import py_compile
import shutil
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

from envbuild.util.resources import TEMPLATES


def run(script, directory):
    subprocess.run([sys.executable, TEMPLATES / "steps" / script, directory], check=True)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc for Linux")
def test_a_stripped_library_is_smaller_and_still_links_and_runs(tmp_path):
    (tmp_path / "a.c").write_text("".join(f"static int n{'o' * 99}{n};" for n in range(2000)) + "int f() {return 7;}")
    (tmp_path / "main.c").write_text("int f(); int main() {return f();}")
    subprocess.run(["gcc", "-g", "-shared", "-fPIC", "a.c", "-o", "liba.so"], cwd=tmp_path, check=True)
    whole = (tmp_path / "liba.so").read_bytes()
    (tmp_path / "with-payload").write_bytes(whole + b"payload")
    run("strip_symbols.py", tmp_path)

    assert (tmp_path / "with-payload").read_bytes() == whole + b"payload"
    with (tmp_path / "liba.so").open("rb") as file:
        names = {section.name for section in ELFFile(file).iter_sections()}
    assert names & {".text", ".dynsym", ".comment", ".symtab", ".debug_info"} == {".text", ".dynsym", ".comment"}
    assert (tmp_path / "liba.so").stat().st_size < len(whole) / 4
    subprocess.run(["gcc", "main.c", tmp_path / "liba.so"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 7


def test_rewritten_bytecode_means_the_same(tmp_path):
    (source := tmp_path / "a.py").write_text(
        "print([x in {None, 'é', (None, 1.5), 2} for x in (None, 'é', (None, 1.5), 3)])", "utf-8"
    )
    compiled = tmp_path / py_compile.compile(source)
    before = compiled.read_bytes()
    run("stable_bytecode.py", tmp_path)
    assert compiled.read_bytes() != before
    assert subprocess.check_output([sys.executable, compiled], text=True).strip() == "[True, True, True, False]"
