"""Locking from an earlier lock, after the sources and the matrix have moved on."""

import subprocess
from dataclasses import replace
from datetime import date
from unittest.mock import Mock

import pytest
from packages import wheel
from world import BINARY, RECIPE, adding, by_name, versions

from envbuild.model.environment import Framework
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import Installers
from envbuild.util.reporter import SILENT


def changed(old, new):
    return {file.name for file in set(old.files) ^ set(new.files)}


def test_adding_a_package_keeps_every_other_file(world):
    world.release("tqdm", "4.0", "2023-01-01")
    world.source_release("fire", "0.5", "2023-01-01")
    world.release("rich", "13", "2023-01-01")
    world.deb("vim", "9.0-1")
    old = world.lock(adding("tqdm", "fire", apt=("vim",)))

    world.debian_day = "11 Sep 2026"
    world.deb("libc6", "2.36-2")
    world.deb("vim", "9.0-2")
    world.conda_package("python", "3.10.2", "openssl")
    world.conda_package("micromamba", "2.0")
    for name, version in [("pip", "2"), ("uv", "2.0"), ("setuptools", "2"), ("numpy", "1.25"), ("tqdm", "4.1")]:
        world.release(name, version, "2023-05-01")
    world.release("numpy", "1.24", "2023-05-01", tag=BINARY)
    world.release("fire", "0.5", "2023-05-01")
    matrix_moved = replace(RECIPE, installers=Installers("2.0", "2.0", ("setuptools>1",)), constraints=("numpy>1.24",))
    lock_spec = adding("tqdm", "fire", "rich", apt=("vim",), lock_spec=matrix_moved)

    new = world.lock(lock_spec, old)
    assert changed(old, new) == {"rich"}
    assert new.snapshots == old.snapshots
    moved = {"libc6", "vim", "python", "micromamba", "pip", "uv", "numpy", "tqdm", "fire"}
    assert changed(new, world.lock(lock_spec)) >= moved


def test_what_is_no_longer_needed_goes(world):
    world.release("tqdm", "4.0", "2023-01-01", "colorama")
    world.release("colorama", "1", "2023-01-01")
    world.deb("vim", Depends="xxd")
    world.deb("xxd")
    old = world.lock(adding("tqdm", apt=("vim",)))
    assert changed(old, world.lock(RECIPE, old)) == {"tqdm", "colorama", "vim", "xxd"}


def test_a_new_debian_package_moves_only_what_it_cannot_live_with(world):
    world.deb("libc6-i386", "2.36-1", Depends="libc6 (= 2.36-1)")
    old = world.lock(adding(apt=("libc6-i386",)))
    world.debian_day = "11 Sep 2026"
    world.deb("mawk", "2")
    world.deb("netbase", "2")
    world.deb("libc6", "2.36-2")
    world.deb("libc6-i386", "2.36-2", Depends="libc6 (= 2.36-2)")
    world.deb("libc6-dev", "2.36-2", Depends="libc6 (= 2.36-2), mawk (>= 1)", Breaks="netbase (<< 2)")

    new = world.lock(adding(apt=("libc6-i386", "libc6-dev")), old)
    assert changed(old, new) == {"libc6", "libc6-dev", "libc6-i386", "netbase"}
    assert "libc6" in [file.name for file in new.layers["base"]]
    files, sources = by_name(new), world.sources()
    assert "/20260713T000000Z/" in sources.urls(files["mawk"], new.snapshots)[1]
    assert "/20260913T000000Z/" in sources.urls(files["libc6-dev"], new.snapshots)[1]


def test_a_changed_pin_moves_what_it_needs_and_no_more(world):
    for version, needs in [("1", "six"), ("2", "six>=2")]:
        world.release("app", version, "2023-01-01", needs, "idna")
    world.release("six", "1", "2023-01-01")
    world.release("idna", "1", "2023-01-01")
    old = world.lock(adding("app==1"))
    world.release("six", "2", "2023-02-01")
    world.release("idna", "2", "2023-02-01")
    assert changed(old, world.lock(adding("app==2"), old)) == {"app", "six"}


def test_a_new_package_comes_in_the_release_that_fits_the_kept_ones(world):
    world.release("six", "1", "2023-01-01")
    old = world.lock(adding("six"))
    world.release("six", "2", "2023-02-01")
    world.release("app", "1", "2023-01-01", "six")
    world.release("app", "2", "2023-03-01", "six>=2")
    assert versions(world.lock(adding("app", "six"), old), "app", "six") == ["1", "1"]


def test_a_release_from_after_the_date_stays_when_its_pin_goes(world):
    world.release("app", "1", "2023-01-01")
    world.release("app", "2", "2025-01-01", "late")
    world.release("late", "1", "2024-12-01")
    old = world.lock(adding("app==2"))
    assert changed(old, world.lock(adding("app"), old)) == set()


def test_packages_from_another_cutoff_date_are_not_kept(world):
    old = world.lock()
    world.release("torch", "2.1.0", "2023-10-01", "numpy")
    world.release("numpy", "1.26", "2023-10-01")
    world.conda_package("python", "3.10.2", "openssl")
    later = replace(RECIPE, as_of=date(2024, 1, 1))
    assert changed(old, world.lock(later, old)) == set()
    assert changed(old, world.lock(replace(later, is_dated_by_user=True), old)) == {"numpy"}
    environment = replace(RECIPE.environment, frameworks=(Framework("torch", "2.1.0"),))
    newer = replace(later, environment=environment, requirements=("torch==2.1.0",))
    assert changed(old, world.lock(newer, old)) == {"torch", "numpy"}


def test_another_python_keeps_the_libraries_under_it(world):
    old = world.lock()
    world.conda_package("openssl", "3.1")
    lock_spec = replace(RECIPE, environment=replace(RECIPE.environment, python="3.11"))
    assert changed(old, world.lock(lock_spec, old)) == {"python"}


def test_an_untrusted_lock_adds_no_package_and_causes_no_request(world, serve):
    world.release("tqdm", "4.0", "2023-01-01")
    honest = world.lock(adding("tqdm"))
    theirs = serve({})

    def planted(name, source, path, **more):
        return LockedFile(name, "4.0", source, path, 1, "0" * 64, **more)

    layers = dict(honest.layers)
    layers["packages"] = (
        planted("tqdm", "index", "tqdm-4.0.tar.gz", url=theirs.url),
        planted("miner", "url", "miner-4.0.tar.gz", url=f"{theirs.url}/miner-4.0.tar.gz"),
        planted("odd+name", "pypi", "odd.whl"),
    )
    layers["framework"] = tuple(replace(file, sha256="0" * 64) for file in layers["framework"])
    layers["installers"] = tuple(replace(file, source="url", url=theirs.url) for file in layers["installers"])
    layers["python"] += (planted("miner", "url", "miner-4.0.conda", url=theirs.url),)
    layers["base"] = (*(replace(f, sha256="0" * 64) for f in layers["base"]), planted("ssh", "debian", "ssh_4.0.deb"))
    assert world.lock(adding("tqdm"), replace(honest, layers=layers)) == honest
    assert not theirs.requests


def test_a_file_given_by_url_is_kept_though_the_server_has_another(world):
    filename, data = wheel("mine", "1")
    world.files[f"/latest/{filename}"] = data
    lock_spec = adding(f"{world.url}/latest/{filename}")
    old = world.lock(lock_spec)
    world.files[f"/latest/{filename}"] = wheel("mine", "1", files={"new.py": ""})[1]
    assert changed(old, world.lock(lock_spec, old)) == set()
    assert changed(old, world.lock(lock_spec)) == {"mine"}


@pytest.mark.parametrize("recorded", [True, False], ids=["revision recorded", "revision not recorded"])
def test_a_branch_stays_at_its_commit_until_another_revision_is_asked_for(world, tmp_path, recorded):
    def commit(version):
        (tmp_path / "pyproject.toml").write_text(f'[project]\nname = "mine"\nversion = "{version}"')
        for words in (["add", "pyproject.toml"], ["commit", "-m", version], ["tag", f"v{version}"]):
            git(*words)

    def git(*words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@a.example"]
        subprocess.run(["git", "-C", tmp_path, *identity, *words], check=True, capture_output=True)

    git("init", "--initial-branch", "main")
    commit("1")
    old = world.lock(adding(f"git+{tmp_path.as_uri()}@main"))
    if not recorded:
        old = replace(old, layers=old.layers | {"packages": (replace(old.layers["packages"][0], revision=None),)})
    commit("2")
    reporter = Mock(wraps=SILENT)
    again = world.lock(adding(f"git+{tmp_path.as_uri()}@main"), old, reporter=reporter)
    assert again.layers == old.layers | {"packages": (replace(old.layers["packages"][0], revision="main"),)}
    assert any("--upgrade" in call.args[0] for call in reporter.warn.call_args_list) != recorded
    assert versions(world.lock(adding(f"git+{tmp_path.as_uri()}@v2"), again), "mine") == ["2"]
