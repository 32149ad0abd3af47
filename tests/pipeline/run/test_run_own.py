"""A project's own packages on the real engine: built apart, and imported from the checkout under `run`."""

import sys

import pytest
from containers import docker, run_in

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]

FILES = {
    "requirements.txt": "tensorflow==1.10.1\n-e .\n./submodules/fast\n",
    "envbuild.yaml": "files: [requirements.txt]\nbuild-env: ['GREETING=it''s $HOME']\n",
    "setup.py": "import glob, os, setuptools\n"
    "open('src/app/built.py', 'w').write('seen = %r' % [os.environ['GREETING'], *sorted(os.listdir())])\n"
    "setuptools.setup(name='app', version='1', package_dir={'': 'src'}, packages=['app'],"
    " entry_points={'console_scripts': ['hello = app:main']})",
    "src/app/__init__.py": "import fast\ndef main():\n    print('first', fast.number())\n",
    "submodules/fast/setup.py": "from setuptools import setup\nfrom Cython.Build import cythonize\n"
    "setup(name='fast', version='1', packages=['fast'], ext_modules=cythonize('fast/core.pyx'),"
    " extras_require={'all': ['unparsed-by-uv' + '>=3.']})",
    "submodules/fast/fast/__init__.py": "from fast.core import number\n",
    "submodules/fast/fast/core.pyx": "def number():\n    return 1\n",
    ".gitignore": "private.txt\n__pycache__/\n",
    "private.txt": "",
    ".env": "TOKEN=hunter2",
    "data/labels.txt": "",
}


def listing(directory):
    return {
        str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


@pytest.fixture(autouse=True)
def remove_images(engine):
    """Each edit leaves an image behind."""
    yield
    for image in engine.images(quiet=True, filters={"label": "envbuild.code"}):
        if "tensorflow=1.10.1" in engine.inspect_image(image)["Config"]["Labels"].values():
            engine.remove_image(image, force=True)


def test_from_the_first_build_through_edits_to_a_plain_docker_build(
    envbuild, small, engine, project, new_tag, registry
):
    def run(*command, cwd=project):
        result = envbuild("run", "--no-verify", "--", *command, cwd=cwd)
        assert result.returncode == 0, result.stderr
        built = {name for name in ("app", "fast") if f"Build source-{name}" in result.stderr}
        return result.stdout.strip(), built

    def edit(name, old, new):
        (project / name).write_text((project / name).read_text().replace(old, new))

    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    made = envbuild("make", "--json", "--tag", first := new_tag(), cwd=project)
    assert (made.returncode, made.json.get("level")) == (0, "cpu"), made.stdout + made.stderr
    lock = (project / "envbuild.lock").read_text()
    assert str(project.parent) not in lock
    assert run_in(first, "hello; ! command -v g++") == "first 1"
    seen = run_in(first, "python -c 'import app.built as b; print(*b.seen)'")
    assert seen == "it's $HOME requirements.txt setup.py src"

    edit("src/app/__init__.py", "first", "second")
    assert run("hello") == ("second 1", set())
    assert run("python", "-c", "import app.built; app.main()", cwd=project / "src") == ("second 1", set())
    edit("submodules/fast/fast/core.pyx", "1", "2")
    assert run("hello") == ("second 2", {"app", "fast"})
    assert listing(project) == {*FILES, "envbuild.lock"}
    assert (project / "envbuild.lock").read_text() == lock

    def published(command, *more):
        result = envbuild(command, *more, "--registry", registry.name, "--no-verify", "--json", cwd=project)
        return result.json.get("source") or result.json["error"]["code"]

    pushed = envbuild("make", "--push", "--registry", registry.name, "--json", cwd=project)
    assert pushed.returncode == 0, pushed.stdout + pushed.stderr
    engine.remove_image(engine.inspect_image(pushed.json["image"])["Id"], force=True)
    assert published("pull") == "pulled"
    edit("src/app/__init__.py", "second", "third")
    assert published("pull") == "unknown-version"

    rendered = envbuild("render", "--locked", "-o", context := project.parent / "context", cwd=project)
    assert rendered.returncode == 0, rendered.stderr
    log = docker("build", "--network", "none", "--tag", theirs := new_tag(), context)
    for stage in engine.images(quiet=True, filters={"dangling": True}):  # the classic builder leaves them behind
        if stage.removeprefix("sha256:")[:12] in log:
            engine.remove_image(stage)
    assert run_in(theirs, "hello") == "third 2"
