"""`matrix check` and `matrix refresh`, against a local index and against PyPI."""

import json
import re

import pytest
from packages import wheel
from planning import matrix

from envbuild.ci.matrix.check import own_packages, release_disagreements, unresolvable
from envbuild.ci.matrix.refresh import refresh
from envbuild.ci.matrix.wheels import Index
from envbuild.errors import NetworkError
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import load
from envbuild.matrix.loading import loads
from envbuild.model.platform import LINUX_AMD64
from envbuild.model.request import Request, Spec
from envbuild.resolver.solver import solve
from envbuild.util.resources import MATRIX

TEXT = MATRIX.read_text(encoding="utf-8")
LINUX = "manylinux_2_28_x86_64"


class LocalIndex:
    """Lists every release that the matrix knows, and serves the wheels that a test uploads."""

    def __init__(self, serve):
        self.files, self.bodies = {}, {}
        self.url = serve(self.route).url
        for name, framework in matrix().frameworks.items():
            for known in framework.releases:
                for package in set(own_packages(name, framework, known.version) or [name]) - set(known.without):
                    file = self.entry(f"{package.replace('-', '_')}-{known.version}.tar.gz", 1, known.date)
                    self.files.setdefault(package, []).append(file)

    def entry(self, filename, size, day):
        return {
            "filename": filename,
            "url": f"/files/{filename}",
            "hashes": {},
            "size": size,
            "upload-time": f"{day}T12:00:00Z",
        }

    def upload(self, name, version, pythons=("3.12", "3.13"), day="2030-01-02", yanked=False, **contents):
        tags = [f"cp{python}-cp{python}-{LINUX}".replace(".", "") for python in pythons] or ["py3-none-any"]
        for filename, data in (wheel(name, version, tag, **contents) for tag in tags):
            self.files.setdefault(name, []).append(self.entry(filename, len(data), day) | {"yanked": yanked})
            self.bodies[f"/files/{filename}"] = data

    def route(self, path):
        def page(handler):
            name = path.strip("/")
            body = json.dumps(
                {"meta": {"api-version": "1.1"}, "name": name, "files": self.files.get(name, [])}
            ).encode()
            handler.send_response(200)
            handler.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            handler.end_headers()
            handler.wfile.write(body)

        return page if path.endswith("/") else self.bodies.get(path)

    def reader(self):
        return Index(Sources(matrix().addresses), "3.6", LINUX_AMD64)


@pytest.fixture
def pypi(serve, bare_settings, monkeypatch):
    index = LocalIndex(serve)
    monkeypatch.setenv("ENVBUILD_PYPI", index.url)
    return index


def upload_torch(pypi, version, cuda="13.4", cudnn="9.30.0.1", **options):
    table = f'PYTORCH_RELEASES_CODE_CC = {{\n "{cuda}": {{\n "x86_64": {{80, 90, 100, 120}},\n }},\n}}'
    files = {"torch/version.py": f"cuda: Optional[str] = '{cuda}'\n", "torch/cuda/__init__.py": table}
    pypi.upload("torch", version, requires=[f"nvidia_cudnn_cu13=={cudnn}; os_name == 'posix'"], files=files, **options)


def gpu_plan(text, *spec):
    return solve(Request((Spec(*spec),), gpu=True), loads(text, "the result"))


def test_a_new_torch_minor_gets_its_row_its_build_and_its_companion(pypi):
    upload_torch(pypi, "9.0.0")
    upload_torch(pypi, "9.1.0rc1")
    upload_torch(pypi, "9.2.0", yanked=True)
    pypi.upload("torchvision", "8.0.0", pythons=["3.12"], requires=["torch (==9.0.0)"])
    pypi.upload("torchvision", "8.1.0", requires=["torch==9.1.0"])
    result = refresh(TEXT, "matrix", pypi.reader())
    assert (result.added, result.left_out) == (("torch 9.0.0",), ())
    assert [line for line in result.text.split("\n") if line not in TEXT.split("\n")] == [
        "      - {versions: 9.0, cuda: 13.4, cudnn: 9.30, code: 8.0 9.0 10.0 12.0, brings: wheels, source: wheel}",
        "      - {version: 9.0.0, date: 2030-01-02, python: 3.12-3.13, with: {torchvision: 8.0.0}, with_python: 3.12}",
    ]
    assert gpu_plan(result.text, "torch").environment.name == "torch9.0.0-cuda13.4-py3.13"
    assert refresh(result.text, "matrix", pypi.reader()).text == result.text


def test_a_new_tensorflow_keeps_the_stack_before_it_and_follows_what_the_wheel_declares(pypi):
    needs = ["nvidia-cudnn-cu12>=9.3", "nvidia-nccl-cu12<10,>=9.1", "nvidia-new-cu12>=1.5"]
    pypi.upload("tensorflow", "9.0.0", requires=[f"{need}; extra == 'and-cuda'" for need in needs])
    assert "no usable file of tensorflow-cpu 9.0.0" in refresh(TEXT, "matrix", pypi.reader()).left_out[0]
    pypi.upload("tensorflow-cpu", "9.0.0")
    before, after = gpu_plan(TEXT, "tensorflow"), gpu_plan(refresh(TEXT, "matrix", pypi.reader()).text, "tensorflow")
    assert after.environment.gpu == before.environment.gpu
    assert {"tensorflow==9.0.0", "nvidia-nccl-cu12==9.1", "nvidia-new-cu12==1.5"} <= set(after.lock_spec.requirements)


def test_a_jax_release_may_use_an_earlier_jaxlib(pypi):
    pypi.upload("jax", "9.0.1", pythons=[], requires=["jaxlib<=9.0.1,>=9.0.0", "jaxlib==1; extra == 'minimum'"])
    for name in ("jaxlib", "jax-cuda12-plugin", "jax-cuda13-plugin"):
        pypi.upload(name, "9.0.0", pythons=["3.14"])
    found = gpu_plan(refresh(TEXT, "matrix", pypi.reader()).text, "jax")
    assert (found.lock_spec.requirements[:2], found.environment.python) == (("jax==9.0.1", "jaxlib==9.0.0"), "3.14")


def test_a_new_cupy_gets_a_row_for_each_of_its_packages_and_says_which_it_lacks(pypi):
    pypi.upload("cupy-cuda13x", "99.0.0")
    result = refresh(TEXT, "matrix", pypi.reader())
    assert (result.added, result.left_out) == (("cupy 99.0.0",), ())
    assert "{version: 99.0.0, date: 2030-01-02, python: 3.12-3.13, without: [cupy-cuda12x]}" in result.text
    assert gpu_plan(result.text, "cupy").lock_spec.requirements[0] == "cupy-cuda13x==99.0.0"

    pypi.upload("cupy-cuda12x", "99.0.0")
    later = loads(result.text, "the result")
    problems = release_disagreements(later, pypi.reader(), "cupy", later.frameworks["cupy"].releases[-1])
    assert list(problems) == ["PyPI now has cupy-cuda12x"]


def test_a_new_onnx_runtime_follows_the_cuda_that_its_wheel_states(pypi):
    pypi.upload("onnxruntime", "9.0.0")
    pypi.upload(
        "onnxruntime-gpu", "9.0.0", files={"onnxruntime/capi/build_and_package_info.py": "cuda_version = '13.2'"}
    )
    assert gpu_plan(refresh(TEXT, "matrix", pypi.reader()).text, "onnxruntime").environment.cuda == "13.2"


def test_a_new_toolkit_is_named_and_left_for_a_person(pypi):
    pypi.upload("nvidia-cuda-runtime", "19.1.5", pythons=[])
    assert refresh(TEXT, "matrix", pypi.reader()).left_out[0].startswith("cuda 19.1: it needs rows")


def test_a_release_on_an_unknown_toolkit_is_left_for_a_person(pypi):
    upload_torch(pypi, "9.0.0", cuda="19.0")
    result = refresh(TEXT, "matrix", pypi.reader())
    assert (result.text, result.left_out) == (TEXT, ("torch 9.0.0: CUDA 19.0 is not listed under cuda.toolkits",))


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("short", "not a full mirror"),
        ("ranges", "range requests"),
        ("garbage", "not a well-formed wheel"),
        ("gone", "404"),
    ],
)
def test_an_index_that_cannot_be_trusted_stops_the_refresh(pypi, fault, said):
    upload_torch(pypi, "9.0.0")
    if fault == "short":
        del pypi.files["torch"][:-5]
    for path, data in pypi.bodies.items():
        broken = {"ranges": lambda handler, data=data: handler.reply(data), "garbage": b"x" * len(data), "gone": None}
        pypi.bodies[path] = broken.get(fault, data)
    with pytest.raises(NetworkError, match=said):
        refresh(TEXT, "matrix", pypi.reader())


def test_the_online_check_sees_each_kind_of_untruth(pypi):
    pypi.files["torch"].clear()
    upload_torch(pypi, "2.16.0", cuda="13.0", cudnn="9.1.0")
    release = next(known for known in matrix().frameworks["torch"].releases if known.version == "2.16.0")
    assert "no usable file of torchvision" in next(release_disagreements(matrix(), pypi.reader(), "torch", release))
    for name, version in release.companions.items():
        pypi.upload(name, version, requires=["torch==1.0"] if name == "torchaudio" else [])
    assert list(release_disagreements(matrix(), pypi.reader(), "torch", release)) == [
        "it was uploaded on 2030-01-02, not 2026-12-17",
        "its files are for Python 3.12-3.13, not 3.11-3.15",
        "torchaudio 2.11.1 needs torch==1.0",
        "the wheel was built with CUDA 13.0, not 13.2",
        "the wheel lists code for 8.0 9.0 10.0 12.0, not 7.5 8.0 8.6 9.0 10.0 12.0",
        "the wheel pins cuDNN 9.1, not 9.28",
    ]


def test_the_shipped_matrix_passes_its_check():
    assert list(unresolvable(matrix())) == []


def test_check_fails_on_a_valid_matrix_with_a_release_that_cannot_resolve(envbuild, tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        TEXT.replace("runs_on: {tensorflow: 2.9}", "runs_on: {tensorflow: 0.9}")
    )
    result = envbuild("matrix", "check", "--matrix", path, "--json")
    assert result.returncode == 5
    assert [problem[:17] for problem in result.json["problems"]] == ["keras 2.9.0 (CPU)", "keras 2.9.0 (GPU)"]


def test_the_command_keeps_a_users_line_endings_and_a_dry_run_writes_nothing(envbuild, pypi, tmp_path):
    pypi.upload("keras", "9.0.0", pythons=[])
    (path := tmp_path / "mine.yaml").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    before, row = path.read_bytes(), "      - {version: 9.0.0, date: 2030-01-02, python: 3.6-}"
    assert f"\n+{row}\n" in envbuild("matrix", "refresh", "--matrix", path, "--dry-run").stdout
    assert path.read_bytes() == before
    assert envbuild("matrix", "refresh", "--matrix", path, "--json").json["added"] == ["keras 9.0.0"]
    assert path.read_bytes() != before == path.read_bytes().replace(f"{row}\r\n".encode(), b"")


@pytest.mark.network
def test_refresh_finds_again_what_was_deleted(envbuild, tmp_path):
    deleted = (
        r"      - \{(version: (2\.22\.0|2\.9\.3|0\.5\.2)|version: 2\.16\.0, date: 2026|versions: 2\.16, cuda: 13).*\n"
    )
    text, count = re.subn(deleted, "", TEXT)
    (path := tmp_path / "mine.yaml").write_text(text)
    result = envbuild("matrix", "refresh", "--matrix", path, "--json")
    assert (count, result.returncode) == (5, 0), result.stdout
    for name, framework in matrix().frameworks.items():
        again = load(path).frameworks[name]
        assert [row for row in framework.releases if row not in again.releases] == []
        assert [row for row in framework.builds if row not in again.builds] == []
