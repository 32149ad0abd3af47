"""Which published image will do, judged from tags and labels."""

import json
from dataclasses import replace

import locks
import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from hypothesis import given
from hypothesis import strategies as st
from packages import tar
from planning import matrix, plan
from stages import locked, planned

from envbuild.image.render.sbom import sbom
from envbuild.model import labels, lockfile
from envbuild.model.machine import Machine
from envbuild.pipeline.query import ImageQuery
from envbuild.services import Services

PUBLISHED = [
    "tf2.9.1-cuda11.2-py3.9",
    "tf2.9.3-cuda11.2-py3.9",
    "tf2.9.3-cuda11.2-py3.9-candidate",
    "tf2.9.3-cuda11.2-py3.9-0123456789ab",
    "tf2.9.3-cpu-py3.9",
    "tf2.10.1-cuda11.2-py3.10",
    "tf2.99.0-cuda11.2-py3.10",
    "torch1.12.1-cuda10.2-py3.10",
    "latest",
]


def query(wanted):
    services = Services()
    services.matrix, services.machine = matrix(), Machine()
    return ImageQuery(planned(plan(wanted), services) if isinstance(wanted, str) else locked(wanted, services))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tf==2.9 --gpu", ["tf2.9.3-cuda11.2-py3.9", "tf2.9.1-cuda11.2-py3.9"]),
        ("tf==2.9.1 --gpu", ["tf2.9.1-cuda11.2-py3.9"]),
        ("'tf>=2.9.2' --gpu", ["tf2.10.1-cuda11.2-py3.10", "tf2.9.3-cuda11.2-py3.9"]),
        ("tf==2.9", ["tf2.9.3-cpu-py3.9"]),
        ("tf==2.9 --gpu --python 3.8", []),
        ("tf==2.9 --gpu --cuda 11.8", []),
        ("tf==2.9 --card H100", []),
        ("tf==2.9 --gpu --with tqdm", []),
        ("tf==2.9 --gpu --devel", []),
        ("torch==1.12 --card T4", ["torch1.12.1-cuda10.2-py3.10"]),
        ("torch==1.12 --card rtx4090", []),
        ("torch==1.12 torchvision --gpu", []),
    ],
)
def test_the_tags_that_answer_a_request(line, expected):
    assert [choice.resolution.environment.name for choice in query(line).candidates(PUBLISHED)] == expected


def test_a_post_release_can_stand_in():
    tag = "tf2.15.0.post1-cpu-py3.11"
    assert [choice.resolution.environment.name for choice in query("tf==2.15").candidates([tag])] == [tag]


def test_labels_show_that_an_image_lacks_the_gpu(lock_for):
    lock = lock_for("tf==2.9 --gpu")
    assert query("tf==2.9 --card T4").mismatch(labels.labels_for(lock)) is None
    narrow = replace(lock.environment, gpu=replace(lock.environment.gpu, native=("6.1",), jit=()))
    assert "cannot use" in query("tf==2.9 --card T4").mismatch(labels.labels_for(replace(lock, environment=narrow)))


def test_what_is_to_be_published_must_have_todays_recipe(lock_for):
    older = labels.labels_for(replace(lock_for("tf==2.9"), spec_digest="0" * 64))
    assert query("tf==2.9").mismatch(older) is None
    assert "other requirements" in replace(query("tf==2.9"), exact=True).mismatch(older)


def test_a_tag_given_to_pull_is_turned_into_a_request(envbuild):
    tag = "torch2.4.1-vision-cuda12.1-py3.12"
    [line] = envbuild("pull", tag, "--json").json["error"]["alternatives"]
    assert envbuild("resolve", *line.split()[2:], "--json").json["name"] == tag


def test_a_project_cannot_send_credentials_without_tls(envbuild, tmp_path):
    (tmp_path / "envbuild.yaml").write_text("frameworks: [tf]\nregistry: http://registry.invalid/a")
    assert "without TLS" in envbuild("list", "--published", cwd=tmp_path).stderr


def test_only_its_own_image_answers_a_lock():
    wanted = query(locks.GPU)
    assert wanted.mismatch(labels.labels_for(locks.GPU)) is None
    assert "another lock" in wanted.mismatch(labels.labels_for(locks.EXTRAS))


@given(st.sampled_from(sorted(labels.labels_for(locks.GPU))), st.text())
def test_an_untrusted_label_is_rejected_or_is_plain_text(key, value):
    found = labels.environment_in(labels.labels_for(locks.GPU) | {key: value})
    assert found is None or f"{found.name} {found.description}".isprintable()


def test_list_shows_our_images_that_fit(registry, envbuild, lock_for):
    for line in ("tf==2.9 --gpu", "tf==2.9", "torch==1.12 --gpu"):
        registry.put_image((lock := lock_for(line)).environment.name, lock)
    registry.put_image("someone-elses", {})

    def names(*words):
        return [
            image["name"] for image in envbuild("list", "--registry", registry.name, *words, "--json").json["images"]
        ]

    assert len(names()) == 3
    assert names("tf") == ["tf2.9.3-cpu-py3.10", "tf2.9.3-cuda11.2-py3.10"]
    assert names("--card", "rtx4090") == ["tf2.9.3-cuda11.2-py3.10"]


@pytest.mark.engine
@pytest.mark.parametrize("inside", ["torch==1.12", None])
def test_an_image_that_belies_its_labels_is_not_kept(registry, envbuild, engine, lock_for, inside):
    files = {"etc/envbuild/envbuild.lock": lockfile.dumps(lock_for(inside)).encode()} if inside else {"other": b""}
    registry.put_image("tf2.9.3-cpu-py3.10", lock := lock_for("tf==2.9"), layer=tar(files))
    error = envbuild("pull", "tf==2.9", "--registry", registry.name, "--json").json["error"]
    assert (error["code"], "is not what its labels say" in error["message"]) == ("registry", True)
    assert engine.images(filters={"label": f"{labels.LOCK}={lockfile.digest(lock)}"}) == []


@pytest.mark.engine
def test_no_such_image_and_no_registry_are_told_apart(registry, envbuild, nowhere):
    options = ("tf==2.7.1", "--python", "3.7", "--registry", registry.name, "--json")
    absent = envbuild("pull", *options)
    assert (absent.returncode, absent.json["error"]["code"]) == (3, "unknown-version")
    registry.kill()
    down = envbuild("pull", *options)
    assert (down.returncode, down.json["error"]["code"]) == (4, "registry")
    instead = envbuild("make", *options, env=nowhere)
    assert (
        instead.stderr.index("Cannot reach") < instead.stderr.index("built instead") < instead.stderr.index("Lock ...")
    )


@pytest.mark.parametrize("words", ["pull tf", "push image", "make tf --push", "ci promote", "list --published"])
def test_there_is_no_default_registry(envbuild, words, tmp_path):
    assert "there is no default" in envbuild(*words.split(), "--json", cwd=tmp_path).json["error"]["message"]


def test_the_option_outranks_the_variable_and_that_the_project(registry, envbuild, tmp_path):
    (tmp_path / "envbuild.yaml").write_text(f"frameworks: [tf]\nregistry: {registry.host}/project")

    def used(*words, **env):
        return envbuild("list", "--published", *words, "--json", cwd=tmp_path, env=env).json["registry"].split("/")[1]

    variable = {"ENVBUILD_REGISTRY": f"{registry.host}/variable"}
    assert (used(), used(**variable)) == ("project", "variable")
    assert used("--registry", f"{registry.host}/option", **variable) == "option"


@pytest.mark.parametrize("lock", [locks.EXTRAS, locks.ON_BASE])
def test_the_sbom_is_valid_and_has_every_file(lock, envbuild, tmp_path):
    (path := tmp_path / "a.lock").write_text(lockfile.dumps(lock))
    text = envbuild("sbom", "--lock", path).stdout
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    assert text == sbom(lock)
    parts = {part["name"]: part for part in json.loads(text)["components"]}
    assert {file.sha256 for file in lock.files} == {
        one["content"] for p in parts.values() for one in p.get("hashes", ())
    }
    assert (parts["tensorflow"]["purl"], parts["uv"]["scope"]) == ("pkg:pypi/tensorflow@1.0", "excluded")
