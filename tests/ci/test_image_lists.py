"""Lists of images, the pipelines that are planned from them, and this project's own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from envbuild.ci.entries import plan_list
from envbuild.ci.jobs import MOST_JOBS, jobs_for
from envbuild.errors import BadInput, UnknownVersion
from envbuild.image.render.dockerfile import dockerfile
from envbuild.image.render.pipelines import pipeline_files
from envbuild.model import lockfile
from envbuild.pipeline.publish.layout import fixed_tag
from envbuild.services import Services

ROOT = Path(__file__).parents[2]
LIST = """\
images:
  - spec: [tf==2.9, tf==2.10]
    gpu: [true, false]
    python: [3.9, 3.10, 3.12]
    exclude:
      - {gpu: no, python: [3.9, 3.12]}
  - torch==2.4 torchvision
"""


@pytest.fixture
def listed(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "images.yaml").write_bytes(text.encode(encoding))
        return plan_list(tmp_path / "images.yaml", Services())

    return read


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_axes_less_exclusions_less_impossible_pairs(listed, encoding, ending):
    found = listed(LIST.replace("\n", ending), encoding)
    assert [job.images for job in jobs_for(found.entries, 256)] == [
        ("tf2.9.3-cpu-py3.10", "tf2.10.1-cpu-py3.10", "torch2.4.1-vision-cpu-py3.12"),
        ("tf2.9.3-cuda11.2-py3.10", "tf2.10.1-cuda11.2-py3.10", "tf2.9.3-cuda11.2-py3.9", "tf2.10.1-cuda11.2-py3.9"),
    ]
    assert [(left.location.text, left.code) for left in found.left_out] == [
        (f"tf=={version}, gpu: true, python: 3.12", "no-wheel-for-python") for version in ("2.9", "2.10")
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("frameworks: [tf]", "has no `images:` key"),
        ("format: 2\nimages: []", "Upgrade envbuild"),
        ("images:\n- spec: tf\n  pyhton: 3.9", ":3: `pyhton` is not a key here. Did you mean `python`?"),
        ("images:\n- spec: tf\npython: 3.9", ":3: only `format` and `images`"),
        ("images:\n- python: 3.9", ":2: this block names no framework"),
        ("images:\n- spec: tensorflw", ":2: tensorflw"),
        ("images:\n- {spec: tf, gpu: T4}", "goes under `card`"),
        ("images:\n- spec: tf\n  python: [3.10]\n  exclude: [{python: 3.1}]", ":4: this block's `python` has no 3.1"),
        ("images:\n- spec: tf\n  exclude: [{cuda: 12}]", "`cuda` is not a key here"),
        ("images:\n- {files: none.txt}", "'none.txt' does not exist"),
        (f"images:\n- {{spec: tf, cuda: {list(range(200))}, driver: {list(range(200))}}}", "over 10000 images"),
    ],
)
def test_a_mistake_is_told_with_its_line(listed, text, said):
    with pytest.raises(BadInput) as caught:
        listed(text)
    assert said in caught.value.message


def test_a_mistyped_version_is_no_impossible_pair(listed):
    with pytest.raises(UnknownVersion, match=r"images\.yaml:2: "):
        listed("images:\n- tf==1.55")


def test_a_file_may_name_its_groups(listed, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "a"\ndependencies = ["torch==2.4"]\noptional-dependencies = {train = ["tqdm"]}'
    )
    [entry] = listed("images:\n- files: pyproject.toml[train]").entries
    assert entry.resolve().plan.lock_spec.user_packages.packages == ("tqdm",)


def test_a_pair_that_is_left_out_points_at_no_missing_alternatives(listed, envbuild, tmp_path):
    listed(LIST)
    result = envbuild("ci", "plan", cwd=tmp_path)
    said = result.stdout + result.stderr
    assert "python: 3.12" in said
    assert "alternatives" not in said


def test_our_own_list_is_not_pushed_for_want_of_the_users(envbuild, tmp_path):
    result = envbuild("make", "--all", "--push", "--registry", "127.0.0.1:9/a", "--json", cwd=tmp_path)
    assert result.json["error"]["alternatives"] == ["envbuild ci init"]


@pytest.mark.parametrize("service", MOST_JOBS)
def test_a_long_list_stays_within_the_limit_and_loses_nothing(listed, service):
    entries = listed(LIST).entries * 400
    jobs = jobs_for(entries, MOST_JOBS[service])
    assert len({job.name for job in jobs}) == len(jobs) <= MOST_JOBS[service]
    assert sum(len(job.images) for job in jobs) == len(entries)


def test_only_what_the_registry_has_for_that_lock_is_skipped(listed, registry, envbuild, lock_for, tmp_path):
    for entry, version in zip(listed("images: [tf==2.9, tf==2.10]").entries, ("2.9", "2.10"), strict=True):
        lockfile.write(lock := lock_for(f"tf=={version}"), entry.directory / "envbuild.lock")
        registry.put_image(fixed_tag(entry.name, lockfile.digest(lock) if version == "2.9" else "0" * 64), lock)
        registry.put_image(entry.name, lock)
    command = ("ci", "plan", "--registry", registry.name, "--format", "github")
    assert json.loads(envbuild(*command, cwd=tmp_path).stdout) == {
        "include": [{"name": "1-cpu", "images": "tf2.10.1-cpu-py3.10"}]
    }
    registry.kill()
    down = envbuild(*command, cwd=tmp_path)
    assert (down.returncode, down.stdout) == (4, "")


def test_gitlabs_child_pipeline(listed, envbuild, tmp_path):
    listed(LIST)
    child = yaml.safe_load(envbuild("ci", "plan", "--format", "gitlab", cwd=tmp_path).stdout)
    jobs = {name: job for name, job in child.items() if name != "stages" and not name.startswith(".")}
    assert list(jobs) == ["build-1-cpu", "build-2-cuda11.2-cudnn8.1", "gpu-2-cuda11.2-cudnn8.1", "checked", "promote"]
    assert all(job.get("extends", name) in child for name, job in jobs.items())
    assert all(need in jobs for job in jobs.values() for need in job.get("needs", ()) if isinstance(need, str))


@pytest.mark.skipif(sys.platform == "win32", reason="runs sh")
def test_gitlabs_login_is_added_to_the_users_own(tmp_path):
    steps = yaml.safe_load(pipeline_files("gitlab", "images.yaml", ".")[".gitlab/images.yml"])[".envbuild"][
        "before_script"
    ]
    env = {"CI_REGISTRY": "own", "CI_REGISTRY_USER": "a", "CI_REGISTRY_PASSWORD": "b", "TMPDIR": str(tmp_path)}
    env |= {"DOCKER_AUTH_CONFIG": '{"auths": {"other": {}}}', "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    said = subprocess.check_output(["sh", "-ec", "\n".join([*steps[1:], 'cat "$DOCKER_CONFIG/config.json"'])], env=env)
    assert json.loads(said) == {"auths": {"other": {}, "own": {"auth": "YTpi"}}}


def test_an_empty_plan_is_still_valid(listed, envbuild, tmp_path):
    listed("images: []")
    assert envbuild("ci", "plan", "--format", "github", cwd=tmp_path).stdout == '{"include":[]}\n'
    assert yaml.safe_load(envbuild("ci", "plan", "--format", "gitlab", cwd=tmp_path).stdout)["up-to-date"]["script"]


@pytest.mark.parametrize(
    ("service", "file"), [("github", ".github/workflows/images.yml"), ("gitlab", ".gitlab/images.yml")]
)
@pytest.mark.slow
def test_init_keeps_the_users_words_as_text_and_their_files_whole(envbuild, tmp_path, service, file):
    odd = 'wheels/a "b": #c; `d`.whl'
    assert envbuild("ci", "init", service, "--install", odd, cwd=tmp_path).returncode == 0
    written = yaml.safe_load((tmp_path / file).read_text())
    assert (written.get("env") or written["variables"])["ENVBUILD_PACKAGE"] == odd
    assert len(envbuild("ci", "plan", "--json", cwd=tmp_path).json["jobs"]) == 2
    (tmp_path / "images.yaml").write_text("mine")
    assert "--force" in envbuild("ci", "init", service, "--install", ".", cwd=tmp_path).stderr
    assert envbuild("ci", "init", service, "--install", ".", "--force", cwd=tmp_path).returncode == 0
    assert (tmp_path / "images.yaml").read_text() == "mine"


@pytest.mark.parametrize("package", ["${{ secrets.KEY }}", "a\nb: c", "git+https://me:hunter2@git.example/envbuild"])
def test_init_refuses_what_would_not_stay_text_or_secret(envbuild, tmp_path, package):
    result = envbuild("ci", "init", "--install", package, cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir()), "hunter2" in result.stderr) == (2, [], False)


def test_our_images_match_the_list_and_the_templates():
    """`envbuild ci lock` writes them again."""
    ours = plan_list(ROOT / "matrix.yaml", Services())
    assert (ours.left_out, {entry.directory for entry in ours.entries}) == ((), set(ours.directory.iterdir()))
    for entry in ours.entries:
        assert entry.resolve().lock, f"{entry.name} is stale"
        assert (entry.directory / "Dockerfile").read_text() == dockerfile(entry.resolve().lock)
        assert not entry.environment.gpu or "7.5" in entry.environment.gpu.native


def test_our_pipeline_is_the_one_that_users_get():
    """`envbuild ci init --images matrix.yaml --install . --force` writes it again."""
    files = pipeline_files("github", "matrix.yaml", ".")
    assert {path: (ROOT / path).read_text() for path in files} == files


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_our_workflows_pass_actionlint():
    done = subprocess.run(
        ["actionlint", *(ROOT / ".github/workflows").iterdir()], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_rows_that_differ_only_by_card_are_one_image_for_both(listed):
    [entry] = listed("images:\n  - {spec: torch==2.4, with: [torch-scatter], card: [rtx3090, h100]}").entries
    assert entry.plan.lock_spec.architectures == ("8.6", "9.0")


@pytest.mark.parametrize("cards", ["A100, H100", "H100, A100"])
def test_one_image_for_two_cards_gets_the_ptxas_that_is_sound_on_both(listed, cards):
    found = listed(f"images:\n  - {{spec: tf==2.18, card: [{cards}]}}")
    assert "nvidia-cuda-nvcc-cu12==12.6.*" in found.entries[0].plan.lock_spec.requirements and not found.left_out


def test_a_list_holds_none_of_the_projects_own_code(listed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "setup.py").write_text("setup(name='ours')")
    (tmp_path / "requirements.txt").write_text("torch\n-e .")
    assert listed("images:\n  - files: [requirements.txt]").entries[0].plan.lock_spec.user_packages.local_packages == ()
    with pytest.raises(BadInput, match="cannot install local packages"):
        listed("images:\n  - {spec: torch, with: [.]}")
