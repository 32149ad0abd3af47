from dataclasses import replace
from datetime import date

import pytest
from packages import python_index, sha256, tar, wheel

from envbuild.errors import Conflict, NetworkError
from envbuild.locking.pypi import uv
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.model.environment import Environment
from envbuild.model.lock_spec import Installers, LockSpec, SourceRelease
from envbuild.model.platform import LINUX_AMD64
from envbuild.model.requirement_lines import standard
from envbuild.util.reporter import Reporter

RECIPE = LockSpec(Environment("x", (), "3.7"), ("app",), date(2020, 1, 1), Installers("1", "1", ()))
TAGS = ["cp37-cp37m-manylinux1_x86_64", "cp37-cp37m-manylinux2014_x86_64", "cp37-cp37m-win_amd64", "py3-none-any"]


class Warnings(Reporter):
    def __init__(self):
        self.heard = []

    def warn(self, text):
        self.heard.append(text)


@pytest.fixture
def lock(serve, bare_settings, cache):
    """Lock a lock spec against an index that has these projects and requires credentials."""

    def run(projects, lock_spec=RECIPE, reporter=None, torch=None):
        routes = python_index("/simple", {"pip": [wheel("pip", "24.0")], **projects})
        server = serve(routes | python_index("/whl/cu113", torch or {}, hashes=False))
        url = server.url.replace("//", "//me:secret@")
        sources = Sources({"pypi": f"{url}/simple", "pytorch": f"{url}/whl"})
        solver = PackageSolver(PythonIndexes("3.7", LINUX_AMD64, sources, cache), reporter or Reporter())
        return {file.name: file for file in solver.lock(solver.problem_for(lock_spec))}

    return run


def test_the_most_specific_wheel_is_locked_with_its_size(lock):
    wheels = [wheel("app", "1.0", tag) for tag in TAGS]
    file = lock({"app": wheels})["app"]
    assert (file.path, file.size, file.sha256) == (wheels[1][0], len(wheels[1][1]), sha256(wheels[1][1]))


@pytest.mark.parametrize(("credentials", "asks_again"), [("", False), ("me:secret@", True)])
def test_what_a_solution_requires_is_read_from_uvs_cache_if_it_has_one(
    serve, bare_settings, cache, credentials, asks_again
):
    projects = {"app": [wheel("app", "1.0", requires=["six"])], "six": [wheel("six", "1.16")]}
    server = serve(python_index("/simple", {"pip": [wheel("pip", "24.0")], **projects}))
    sources = Sources({"pypi": server.url.replace("//", f"//{credentials}") + "/simple"})
    solver = PackageSolver(PythonIndexes("3.7", LINUX_AMD64, sources, cache))
    solution = solver.solve(solver.problem_for(RECIPE))
    before = len(server.requests)
    assert uv.dependencies(solution.pinned, solver.indexes)["app"] == ["six"]
    assert (len(server.requests) > before) == asks_again


def test_an_index_with_no_upload_times_keeps_the_bounds_and_warns(lock):
    warnings = Warnings()
    projects = {"app": [wheel("app", "1.0", requires=["numpy"])], "numpy": [wheel("numpy", v) for v in ("1.26", "2.0")]}
    assert lock(projects, replace(RECIPE, constraints=("numpy<2",)), warnings)["numpy"].version == "1.26"
    assert "no upload times" in warnings.heard[0]


def test_a_source_release_is_locked_without_running_its_code(lock, tmp_path):
    witness = tmp_path / "ran"
    sdist = tar({"app-1.0/setup.py": f"open({str(witness)!r}, 'w')".encode()}, "gz")
    projects = {"app": [("app-1.0.tar.gz", sdist)], "six": [wheel("six", "1.16")]}
    with pytest.raises(Conflict, match="app"):
        lock(projects)
    files = lock(projects, replace(RECIPE, source_releases=(SourceRelease("app", "1.0", ("six",)),)))
    assert (files["app"].path, files["app"].sha256, files["six"].version) == ("app-1.0.tar.gz", sha256(sdist), "1.16")
    assert not witness.exists()


@pytest.mark.parametrize("wanted", ["app[plots]", "app[plots]==2.0"])
def test_a_wheel_whose_metadata_uv_cannot_parse_is_locked_with_what_it_requires(lock, wanted):
    requires = ["pytz (>=2011k,<2020)", "six (>dev); extra == 'plots'", "absent (>1a2b); python_version < '3'"]
    projects = {
        "app": [wheel("app", version, requires=requires) for version in ("1.0", "2.0")],
        "pytz": [wheel("pytz", version) for version in ("2019.1", "2021.1")],
        "six": [wheel("six", "1.16")],
    }
    files = lock(projects, replace(RECIPE, requirements=(wanted,)))
    assert {name: file.version for name, file in files.items()} == {
        "app": "2.0",
        "pytz": "2019.1",
        "six": "1.16",
        "pip": "24.0",
    }


@pytest.mark.parametrize(
    ("line", "fixed"),
    [
        ("pytz (>=2011k)", "pytz>=2011"),
        ("PyYAML (>=5.1.*,!=5.2.*)", "PyYAML>=5.1,!=5.2.*"),
        ("pytz (>dev)", "pytz"),
        ("torch[x] (>=1.8.*) ; extra == 'all'", "torch[x]>=1.8; extra == 'all'"),
        ("numpy (>=1.9.0rc1)", "numpy (>=1.9.0rc1)"),
        ("pytz==2013b1x", "pytz"),
        ("git+https://example.org/six.git#egg=six>=1", None),
        ("six; not a marker", None),
    ],
)
def test_a_requirement_from_before_pep_508_keeps_its_numbers(line, fixed):
    assert standard(line) == fixed


def test_only_torch_comes_from_pytorchs_index_and_is_hashed_here(lock):
    built = wheel("torch", "1.12.1+cu113", "cp37-cp37m-linux_x86_64", requires=["six"])
    files = lock(
        {"six": [wheel("six", "1.16")]},
        replace(RECIPE, requirements=("torch==1.12.1+cu113",), pytorch_build="cu113"),
        torch={"torch": [built], "six": [wheel("six", "9.0")]},
    )
    assert (files["torch"].source, files["torch"].path, files["torch"].sha256) == (
        "pytorch/cu113",
        built[0],
        sha256(built[1]),
    )
    assert (files["six"].source, files["six"].version) == ("pypi", "1.16")


def test_a_failure_names_the_source_and_not_its_password(lock):
    with pytest.raises(NetworkError) as caught:
        lock({}, replace(RECIPE, pytorch_build="cu113"))
    assert caught.value.source == "pytorch/cu113"
    assert "secret" not in caught.value.message
