"""Which of the host's libraries an environment uses: under Apptainer, and in a directory under WSL2."""

import platform
import re
import subprocess
import sys
import tarfile
from pathlib import Path, PurePosixPath

import locks
import pytest
from containers import docker

from envbuild.image.render import prefix, render
from envbuild.model.image_spec import Text

pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs x86-64 Linux")


def compile_c(source, output, *options):
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-o", output, "-xc", "-", "-xnone", *options], input=source, text=True, check=True)
    return output


def library(directory, name, owner):
    source = f'const char *{name}(void) {{ return "{owner}"; }}'
    return compile_c(source, directory / f"lib{name}.so.1", "-shared", "-fPIC", f"-Wl,-soname,lib{name}.so.1")


@pytest.mark.engine
def test_under_apptainer_the_images_libgl_wins_and_the_hosts_driver_is_found(tool, new_tag, tmp_path):
    """--containlibs binds libraries as --nv does, which would need a real driver."""
    root, host = tmp_path / "root", tmp_path / "host"
    library(root / "usr/lib/x86_64-linux-gnu", "GL", "image")
    hosts = [library(host, name, "host") for name in ("GL", "cuda")]
    source = '#include <stdio.h>\nchar *GL(void), *cuda(void); int main() { printf("%s %s", GL(), cuda()); }'
    compile_c(source, root / "bin/report", *hosts)
    image_spec = render(locks.GPU)
    for layer in (layer for layer in image_spec.layers if isinstance(layer, Text)):
        (path := root / layer.location[1:]).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(layer.text)
    with tarfile.open(tmp_path / "root.tar", "w", dereference=True) as archive:
        archive.add(root, ".")
        for path in ["/bin/sh", *re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/sh"], text=True))]:
            archive.add(Path(path))
    setting = f"ENV LD_LIBRARY_PATH={image_spec.variables['LD_LIBRARY_PATH']}"
    docker("import", "--change", setting, tmp_path / "root.tar", image := new_tag())
    docker("save", "--output", tmp_path / "image.tar", image)

    options = ["--userns", "--disable-cache", "--containlibs", ",".join(map(str, hosts))]
    command = [tool("apptainer"), "exec", *options, f"docker-archive:{tmp_path}/image.tar", "/bin/report"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == "image host", done.stderr


@pytest.mark.parametrize("is_wsl", [True, False])
def test_an_activated_directory_finds_the_driver_of_wsl2(tmp_path, monkeypatch, is_wsl):
    driver = tmp_path / "wsl"
    monkeypatch.setattr(prefix, "WSL_DRIVER_DIRECTORY", str(driver))
    if is_wsl:
        driver.mkdir()
    (tmp_path / "activate").write_text(prefix.installation(locks.GPU, PurePosixPath("/env")).files["bin/activate"])
    script = '. ./activate; echo "$LD_LIBRARY_PATH"; deactivate; echo "$LD_LIBRARY_PATH $PATH"'
    env = {"PATH": "/bin", "LD_LIBRARY_PATH": "/mine"}
    during, after = subprocess.check_output(["/bin/sh", "-euc", script], env=env, text=True, cwd=tmp_path).splitlines()
    assert during.split(":") == ["/env/cuda/lib64", *[str(driver)] * is_wsl, "/mine"]
    assert after == "/mine /bin"
