"""How sources that are compiled get locked."""

from dataclasses import replace

import msgspec
import pytest
from packages import tar, wheel
from planning import matrix
from world import BINARY, RECIPE, adding

from envbuild.errors import Conflict
from envbuild.image.render import render
from envbuild.image.render.dockerfile import dockerfile
from envbuild.matrix.packages import SourceRule
from envbuild.model.environment import Framework, GpuSupport
from envbuild.model.lock_spec import BuildNeeds, CudaPart, LocalPackage, Toolchain
from envbuild.model.setup_script import SetupScript
from envbuild.model.source import build_needs
from envbuild.util.reporter import Reporter

pytestmark = pytest.mark.slow  # each locks a whole image several times

GPU = GpuSupport("12.1", "9.1", "525.60.13", "12.0", ("7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3", "12.0"))
TOOLCHAIN = Toolchain("12.1", (CudaPart("conda-forge", "nvcc", "12.1", ("devel",)),), ("g++-11",), {"CXX": "g++-11"})
ON_GPU = replace(RECIPE, environment=replace(RECIPE.environment, gpu=GPU), toolchain=TOOLCHAIN, architectures=("8.6",))


class Messages(Reporter):
    def __init__(self):
        self.lines = []
        self.note = self.warn = self.lines.append


@pytest.fixture
def world(world):
    world.conda_package("nvcc", "12.1")
    for name in ("g++-11", "libgl1", "libfoo-dev", "git"):
        world.deb(name)
    for name in ("tqdm", "psutil", "helper"):
        world.release(name, "1.0", "2023-01-01")
    script = b"import torch, helper\nsetup(setup_requires=['psutil'])"
    for name in ("kernels", "flash-attn"):
        stem, about = f"{name.replace('-', '_')}-1.0", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n".encode()
        source = tar({f"{stem}/PKG-INFO": about, f"{stem}/setup.py": script, f"{stem}/k.cu": b""}, "gz")
        world.upload(name, f"{stem}.tar.gz", source, "2023-01-01", "pypi")
    return world


def with_rules(*rules):
    packages = msgspec.structs.replace(matrix().packages, sources=rules)
    return msgspec.structs.replace(matrix(), packages=packages)


def names(lock, layer):
    return {file.name for file in lock.layers.get(layer, ())}


def step_of(lock):
    return next(layer for layer in render(lock).layers if layer.name == "source-kernels")


def test_cuda_source_gets_a_toolchain_that_stays_out_of_the_image(world):
    lock = world.lock(adding("kernels", "helper", "tqdm", lock_spec=ON_GPU))
    [build] = lock.builds
    assert names(lock, "toolchain") == {"nvcc", "g++", "g++-11", "make", "setuptools", "psutil", "helper"}
    assert [layer.name for layer in render(lock).layers][-4:] == ["packages", "source-kernels", "apptainer", "lock"]
    assert build.compiler == {"CXX": "g++-11"}
    assert {"TORCH_CUDA_ARCH_LIST": "8.6", "CUDAARCHS": "86-real", "FORCE_CUDA": "1"}.items() <= build.variables.items()


@pytest.mark.parametrize(
    ("architectures", "native", "jit"),
    [
        ("8.6", ("8.6", "8.9"), ()),
        ("7.5 8.6+PTX", ("7.5", "8.6", "8.9"), ("9.0", "10.0", "10.3", "12.0")),
        ("10.0a", ("10.0",), ()),
        ("9.0a+PTX", ("9.0",), ()),
        ("10.0f+PTX", ("10.0", "10.3"), ()),
    ],
)
def test_the_lock_claims_only_the_gpus_that_it_was_compiled_for(world, architectures, native, jit):
    lock = world.lock(adding("kernels", lock_spec=ON_GPU, build_variables=(("TORCH_CUDA_ARCH_LIST", architectures),)))
    assert (lock.environment.gpu.native, lock.environment.gpu.jit) == (native, jit)


@pytest.mark.parametrize("architectures", ["12.1a", "8.7"])
def test_architectures_that_no_gpu_of_the_environment_runs_are_refused(world, architectures):
    with pytest.raises(Conflict, match=f"kernels would be compiled for {architectures}"):
        world.lock(adding("kernels", lock_spec=ON_GPU, build_variables=(("TORCH_CUDA_ARCH_LIST", architectures),)))


def test_other_packages_change_nothing_that_it_is_built_from(world):
    alone = step_of(world.lock(adding("kernels", lock_spec=ON_GPU)))
    assert step_of(world.lock(adding("kernels", "tqdm", lock_spec=ON_GPU, apt=("libgl1",)))) == alone
    for more in ({"apt": ("libfoo-dev",)}, {"build_variables": (("A", "b"),)}):
        assert step_of(world.lock(adding("kernels", lock_spec=ON_GPU, **more))) != alone
    assert step_of(world.lock(adding("kernels", lock_spec=replace(ON_GPU, architectures=("9.0",))))) != alone


def test_a_users_variable_stays_text(world):
    value = "$(id) `id` \"; rm -rf / '"
    lock = world.lock(adding("kernels", lock_spec=ON_GPU, build_variables=(("FLAGS", value),)))
    assert lock.builds[0].variables["FLAGS"] == value
    assert "rm -rf / " not in dockerfile(lock).replace("rm -rf /tmp", "")


def test_a_stack_with_no_nvcc_is_refused_unless_the_kernels_are_not_wanted(world):
    lock_spec = replace(ON_GPU, toolchain=None)
    with pytest.raises(Conflict, match="kernels contains CUDA source code, but envbuild has no nvcc"):
        world.lock(adding("kernels", lock_spec=lock_spec))
    lock = world.lock(adding("kernels", lock_spec=lock_spec, build_variables=(("FORCE_CUDA", "0"),)))
    assert lock.builds[0].architectures == lock.architectures == ()


def test_a_setup_script_that_runs_git_gets_it(world):
    needs = build_needs([], {}, SetupScript("subprocess.run(['git', 'submodule', 'update'])"))
    assert "git" in names(world.lock(adding(local_packages=(LocalPackage("ours", ".", needs),))), "toolchain")


def test_a_cpu_image_compiles_it_with_no_nvcc(world):
    assert names(world.lock(adding("kernels")), "toolchain") == {"g++", "make", "setuptools", "psutil"}


def test_kernels_for_newer_gpus_are_compiled_for_those_or_rejected(world):
    rule = next(rule for rule in matrix().packages.sources if rule.cards and "flash-attn" in rule.names)

    def lock(*architectures):
        lock_spec = adding("flash-attn", lock_spec=replace(ON_GPU, architectures=architectures))
        return world.lock(lock_spec, matrix=with_rules(rule))

    assert lock("7.5", "8.0", "8.6", "9.0").builds[0].variables["FLASH_ATTN_CUDA_ARCHS"] == "80;90"
    with pytest.raises(Conflict, match=r"needs a GPU of compute capability 8\.0"):
        lock("7.5")


def test_a_local_package_is_locked_by_its_directory_and_no_index_supplies_its_name(world):
    world.release("needs-ours", "1.0", "2023-01-01", "helper")
    lock = world.lock(adding("needs-ours", local_packages=(LocalPackage("helper", "libs/my helper", BuildNeeds()),)))
    assert [(build.name, build.directory) for build in lock.builds] == [("helper", "libs/my helper")]
    assert (names(lock, "packages"), names(lock, "toolchain")) == ({"needs-ours"}, {"setuptools"})


class TestPrebuiltWheels:
    @pytest.fixture
    def lock(self, world):
        def lock(previous=None, **rule):
            messages = Messages()
            facts = with_rules(SourceRule(names=("kernels",), source="memory", **rule))
            made = world.lock(adding("kernels", lock_spec=ON_GPU), previous, matrix=facts, reporter=messages)
            return made, " ".join(messages.lines)

        return lock

    def publish(self, world, version, tag=BINARY):
        name, data = wheel("kernels", version, tag)
        world.files[f"/maker/{name}"] = data
        return name

    def test_a_page_gives_the_wheel_of_that_release_and_python(self, world, lock):
        others = [self.publish(world, "2.0+pt20"), self.publish(world, "1.0+pt20", BINARY.replace("310", "39"))]
        links = [*others, right := self.publish(world, "1.0+pt20")]
        world.files["/maker/2.0-cu121.html"] = "".join(f'<a href="{name}">x</a>' for name in links).encode()
        made, _ = lock(pages=(world.url + "/maker/{torch}-{device}.html",))
        [file] = made.layers["packages"]
        assert (file.url, file.version, made.builds) == (f"{world.url}/maker/{right}", "1.0", ())

    def test_a_url_may_name_another_toolkit_of_the_same_major_version(self, world, lock):
        self.publish(world, "1.0+cu118")
        right = self.publish(world, "1.0+cu123")
        address = world.url + "/maker/{name}-{version}+{device}-{python}-{python}-manylinux2014_x86_64.whl"
        assert lock(wheels=(address,), built_with=("11.8", "12.3"))[0].layers["packages"][0].path == right

    def test_an_unreachable_site_is_reported_and_the_source_is_locked_and_kept(self, world, lock):
        world.refusing["maker"] = 401
        page = (world.url + "/maker/index.html",)
        made, messages = lock(pages=page)
        assert ([build.name for build in made.builds], "is locked as source" in messages) == (["kernels"], True)
        assert lock(made, pages=page) == (made, "")

    def test_a_site_without_the_wheel_is_reported(self, world, lock):
        made, messages = lock(pages=(world.url + "/maker/index.html",))
        assert (len(made.builds), "has no wheel" in messages) == (1, True)


class TestWheelsOnGitHub:
    """The matrix's own rules, with a local server in place of GitHub."""

    @pytest.fixture
    def lock(self, world):
        def local(rule):
            wheels = (f"{world.url}/maker/{address.rpartition('/')[2]}" for address in rule.wheels)
            return msgspec.structs.replace(rule, wheels=tuple(wheels))

        def lock(requirement, torch, cuda, releases):
            name = requirement.partition("==")[0]
            for version, local_version in releases.items():
                world.source_release(name, version, "2023-01-01")
                filename, data = wheel(name, f"{version}+{local_version}", "cp310-cp310-linux_x86_64")
                world.files[f"/maker/{filename}"] = data
            frameworks, gpu = (Framework("torch", torch),), replace(GPU, cuda=cuda)
            lock_spec = replace(ON_GPU, environment=replace(ON_GPU.environment, frameworks=frameworks, gpu=gpu))
            rules = with_rules(*(local(rule) for rule in matrix().packages.sources if not rule.tools))
            [file] = world.lock(adding(requirement, lock_spec=lock_spec), matrix=rules).layers["packages"]
            return file.version, file.is_wheel

        return lock

    @pytest.mark.parametrize("name", ["mamba-ssm", "causal-conv1d", "flash-attn"])
    @pytest.mark.parametrize(("cuda", "device"), [("12.1", "cu122"), ("11.7", "cu118")])
    def test_a_wheel_for_another_toolkit_of_the_major_version_is_found(self, lock, name, cuda, device):
        assert lock(name, "2.0.0", cuda, {"1.2.0": f"{device}torch2.0cxx11abiFALSE"}) == ("1.2.0", True)

    @pytest.mark.parametrize(
        ("requirement", "cuda", "expected"),
        [
            ("flash-attn", "12.4", ("2.7.4.post1", True)),
            ("flash-attn==2.8.2", "12.4", ("2.8.2", False)),
            ("flash-attn==2.8.2", "12.6", ("2.8.2", True)),
            ("flash-attn==2.7.4.post1", "12.6", ("2.7.4.post1", False)),
            ("mamba-ssm==2.2.5", "12.4", ("2.2.5", False)),
            ("mamba-ssm==2.2.4", "12.4", ("2.2.4", True)),
        ],
    )
    def test_torch_2_6_gets_no_wheel_that_was_built_for_its_other_abi(self, lock, requirement, cuda, expected):
        local_version = f"cu12torch2.6cxx11abi{'TRUE' if cuda == '12.6' else 'FALSE'}"
        releases = dict.fromkeys(("2.2.4", "2.2.5", "2.7.4.post1", "2.8.2"), local_version)
        assert lock(requirement, "2.6.0", cuda, releases) == expected


@pytest.mark.parametrize(("source", "layer"), [("plain", "builders"), ("kernels", "toolchain")])
def test_setuptools_gets_its_own_packaging_beside_an_old_one_in_the_image(world, source, layer):
    world.release("setuptools", "75.0", "2024-09-15", "packaging>=24; extra == 'core'")
    world.release("packaging", "21.3", "2021-11-18")
    world.release("packaging", "24.1", "2024-06-09")
    world.source_release("plain", "1.0", "2021-01-01")
    lock = world.lock(adding(source, "packaging==21.3", lock_spec=ON_GPU), matrix=with_rules())
    found = {name: file.version for name, files in lock.layers.items() for file in files if file.name == "packaging"}
    assert found == {"packages": "21.3", layer: "24.1"}


@pytest.mark.parametrize(
    ("requires", "script", "python", "setuptools"),
    [
        ("tqdm>=1.", "", "3.10", "65.0"),
        ("tqdm>=1", "setup(use_2to3=True)", "3.10", "57.0"),
        ("tqdm>=1", "more['use_2to3'] = True", "3.10", "57.0"),
        ("tqdm>=1", "setup(use_2to3=False)", "3.10", "75.0"),
        ("tqdm>=1.", "", "3.12", "75.0"),
    ],
)
def test_a_source_that_todays_setuptools_refuses_gets_an_older_one(world, requires, script, python, setuptools):
    for version in ("57.0", "65.0", "75.0"):
        world.release("setuptools", version, "2023-01-01")
    world.release("wheel", "0.38", "2023-01-01")
    world.conda_package("python", "3.12.1", "openssl")
    about = f"Metadata-Version: 2.1\nName: aged\nVersion: 1.0\nRequires-Dist: {requires}\n"
    source = tar({"aged-1.0/PKG-INFO": about.encode(), "aged-1.0/setup.py": script.encode()}, "gz")
    world.upload("aged", "aged-1.0.tar.gz", source, "2023-01-01", "pypi")
    lock = world.lock(adding("aged", lock_spec=replace(RECIPE, environment=replace(RECIPE.environment, python=python))))
    tools = [*lock.layers.get("builders", ()), *lock.layers.get("toolchain", ())]
    assert [file.version for file in tools if file.name == "setuptools"] == [setuptools]
