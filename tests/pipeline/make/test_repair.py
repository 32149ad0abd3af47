"""`make` repairs a lock that it has just chosen, on a real engine and with real indexes."""

import json
import re

import pytest
from containers import run_in
from packages import wheel
from servers import Server, trusting_bundle

pytestmark = [pytest.mark.engine, pytest.mark.network]

PACKAGES = {
    # An import shows one fault at a time: a library, then a module, then a release.
    "needy": (
        "import ctypes; ctypes.CDLL('libyaml-0.so.2')\n"
        "import toolz, tqdm\n"
        "if tqdm.__version__ >= '4.28': from tqdm import removed\n"
    ),
    "forgetful": "import toolz",
    "picky": "import tqdm\nif tqdm.__version__ >= '4.28': from tqdm import removed\n",
    "lure": "import docopt",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The address of each package, and the settings that reach it."""
    wheels = {
        name: wheel(name, "1", requires=["tqdm"], files={f"{name}/__init__.py": code})
        for name, code in PACKAGES.items()
    }
    with Server({f"/{filename}": data for filename, data in wheels.values()}, tls=True) as server:
        addresses = {name: f"{server.url}/{filename}" for name, (filename, _) in wheels.items()}
        yield addresses, {"REQUESTS_CA_BUNDLE": trusting_bundle(tmp_path_factory.mktemp("tls"))}


@pytest.fixture
def make(envbuild, engine, small, served, new_tag):
    def run(*words, **options):
        result = envbuild("make", *words, "--tag", new_tag(), "--json", env=served[1], **options)
        assert "image" in result.json, result.stdout
        return result

    return run


def images_of(engine, name):
    return engine.images(filters={"label": f"envbuild.name={name}"})


def test_faults_are_repaired_one_after_another_and_the_result_is_locked(make, served, engine):
    words = ("tf==1.10", "--with", served[0]["needy"])
    made = make(*words).json
    assert made["level"] == "cpu"
    assert made["repairs"] == ["Debian's libyaml-0-2, for needy", "toolz, for needy", "tqdm<=4.27.0, for needy"]
    lock = json.loads(run_in(made["image"], "python -c 'import needy' && cat /etc/envbuild/envbuild.lock"))
    assert [repair["kind"] for repair in lock["repairs"]] == ["debian", "package", "bound"]
    assert len(images_of(engine, made["name"])) == 1

    again = make(*words, "--offline").json
    assert (again["source"], again["level"], again.get("repairs")) == ("local", "cpu", None)


def test_a_pin_never_moves(make, served, engine):
    result = make("tf==1.10", "--with", served[0]["picky"], "--with", "tqdm==4.28.1")
    assert (result.returncode, result.json["level"]) == (5, "failed")
    assert "envbuild knows no repair for this." in result.json["warnings"]
    assert "4.28.1" in run_in(result.json["image"], "pip freeze | grep tqdm")


def test_no_package_is_added_merely_because_an_import_has_its_name(make, served):
    result = make("tf==1.10", "--with", served[0]["lure"])
    assert result.json["level"] == "failed"
    assert "docopt" not in run_in(result.json["image"], "pip freeze")


def test_a_projects_lock_moves_only_when_asked(make, envbuild, served, tmp_path):
    (tmp_path / "envbuild.yaml").write_text(f"frameworks: [tf==1.10]\nwith: ['{served[0]['forgetful']}']\n")
    assert envbuild("lock", cwd=tmp_path, env=served[1]).returncode == 0
    path = tmp_path / "envbuild.lock"
    given = path.read_text()

    left = make(cwd=tmp_path).json
    assert (left["level"], path.read_text()) == ("failed", given)
    assert any(re.search("`envbuild make --repair`", warning) for warning in left["warnings"])

    assert make("--repair", cwd=tmp_path).json["repairs"] == ["toolz, for forgetful"]
    repaired = path.read_text()
    assert make("--locked", cwd=tmp_path).json["level"] == "cpu"

    path.unlink()
    assert make(cwd=tmp_path).json["level"] == "cpu"
    assert json.loads(path.read_text())["layers"] == json.loads(repaired)["layers"]


def test_a_bare_repository_runs_and_what_its_code_lacks_is_repaired(envbuild, engine, small, tmp_path):
    (tmp_path / "README.md").write_text("Tested with TensorFlow 1.10. Run `python train.py`.")
    (tmp_path / "train.py").write_text("import tensorflow as tf, toolz\nprint(tf.Session().run(tf.constant(42)))")
    before = {image["Id"] for image in engine.images()}
    try:
        done = envbuild("run", "--cpu", "--", "python", "train.py", cwd=tmp_path)
        assert (done.returncode, done.stdout) == (0, "42\n"), done.stderr
        assert sorted(path.name for path in tmp_path.iterdir()) == ["README.md", "train.py"]

        # A project file ends detection, so it is verification that misses the new import.
        (tmp_path / "envbuild.yaml").write_text("frameworks: [tf==1.10]\n")
        (tmp_path / "train.py").write_text("import tensorflow\nfrom tqdm import trange")
        made = envbuild("make", "--json", cwd=tmp_path).json
        assert (made["level"], made["repairs"]) == ("cpu", ["tqdm, for tqdm"])
    finally:
        for image in engine.images(filters={"label": "envbuild.name"}):
            if image["Id"] not in before and image["Labels"]["envbuild.name"].startswith("tf1.10.1-cpu-py3.6-"):
                engine.remove_image(image["Id"], force=True)
