"""Which image a job gets from a real registry, and what is refused before any cluster is asked."""

import pytest
import yaml

from envbuild.model.labels import labels_for

pytestmark = pytest.mark.slow

GPU = ("tf==2.9", "--gpu", "--card", "any")
TRAIN = ("--", "python", "train.py")


def container_in(file):
    return yaml.safe_load(file.read_text())["spec"]["template"]["spec"]["containers"][0]


def test_a_requests_job_names_its_published_image_by_digest(envbuild, registry, lock_for, project):
    line = ("export", "kubernetes", *GPU, "--registry", registry.name, "--gpus", "2", "--json", *TRAIN, "--json")
    absent = envbuild(*line, cwd=project)
    assert absent.returncode == 3
    assert absent.json["error"]["alternatives"] == [f"envbuild make {' '.join(GPU)} --push --registry {registry.name}"]

    lock = lock_for(" ".join(GPU))
    digest = registry.put_image(lock.environment.name, lock)["digest"]
    result = envbuild(*line, cwd=project)
    container = container_in(project / "job.yaml")
    assert result.json["image"] == container["image"] == f"{registry.name}@{digest}"
    assert container["command"] == ["python", "train.py", "--json"]
    assert container["resources"]["limits"] == {"nvidia.com/gpu": 2}
    assert "no passing report" in result.stderr
    assert "none of your code" in result.stderr


def test_an_images_own_command_runs_among_its_code(envbuild, registry, lock_for, project):
    labels = labels_for(lock_for("tf==2.9")) | {"envbuild.carries": "files"}
    registry.put_image("mine", labels, Cmd=["python", "a b.py"], WorkingDir="/work")
    assert envbuild("export", "slurm", "--image", f"{registry.name}:mine", cwd=project).returncode == 0
    script = (project / "job.sbatch").read_text()
    assert "set -- python 'a b.py'\n" in script
    assert "--pwd /work" in script
    assert "--gres" not in script


def test_a_sif_file_needs_no_registry(envbuild, project):
    assert envbuild("export", "slurm", *GPU, "--image", "env.sif", *TRAIN, cwd=project).returncode == 0
    assert '--nv --mount "$here" ./env.sif "$@"' in (project / "job.sbatch").read_text()
    line = ("export", "slurm", *GPU, "--copy", ".", "--command", "python go.py", "--image", "env.sif", "--force")
    assert envbuild(*line, cwd=project).returncode == 0
    assert all(part in (project / "job.sbatch").read_text() for part in ("set -- python go.py\n", "--pwd /work"))


@pytest.mark.parametrize("command", [["python train.py"], ["SEED=1", "python", "train.py"]])
def test_a_command_that_needs_a_shell_is_refused(envbuild, project, command):
    result = envbuild("export", "slurm", *GPU, "--image", "env.sif", "--", *command, cwd=project)
    assert (result.returncode, "runs without a shell" in result.stderr) == (2, True)


def test_the_junit_file_is_not_in_the_project_while_its_image_is_looked_for(envbuild, project):
    (project / "checks.xml").write_text("an earlier run's")
    result = envbuild("verify", "--slurm", "--junit", "checks.xml", cwd=project, env={"PATH": project})
    assert "no `srun` command" in result.stderr
    assert not list(project.iterdir())


def test_bad_input_is_refused_with_the_next_step(envbuild, registry, lock_for, project):
    registry.put_image("cpu", lock_for("tf==2.9"), Cmd=["python"])
    registry.put_image("other", {})
    cpu, other = f"{registry.name}:cpu", f"{registry.name}:other"
    cases = {
        f"export slurm --image {cpu}": "needs a command",
        f"export slurm --image {cpu} --gpus 1 -- true": "CPU environment",
        f"export slurm --image {cpu} -- curl https://me:hunter2@files.example/x": "from a variable",
        f"export slurm --image {cpu} -- python train.py --api-key hunter2": "from a variable",
        f"export slurm --image {cpu} --env A=1 -- true": "cannot change a published image",
        f"export slurm tf==2.9 --copy . --registry {registry.name}": "Give --image",
        f"export slurm torch==2.4 --image {cpu} -- true": "holds tensorflow",
        f"export kubernetes --image {other} -- true": "did not make",
        f"export kubernetes --image me:hunter2@{cpu} -- true": "docker login",
        "export kubernetes --image envbuild:tf2.9 -- true": "envbuild push",
        "export kubernetes tf==2.9 -- true": "No registry is set",
        "export kubernetes --prefix env -- true": "for `export slurm`",
        "export kubernetes --pull-secret me:hunter2 -- true": "name of a Secret",
        "export slurm --prefix env -- true": "make --prefix",
        "export compose tf==2.9 --gpus 1": "export kubernetes",
        f"verify {cpu} --push": "need --slurm or --kubernetes",
        f"verify {cpu} --slurm --kubernetes": "not both",
        f"verify --slurm -- {cpu}": "Put the image before `--`",
        f"verify {cpu} --slurm -- --pty": "Leave --pty out",
        "verify env.sif --slurm --push": "leave --push out",
        "verify env.sif --kubernetes": "use --slurm",
        f"verify {cpu} --kubernetes": "no `kubectl` command",
    }
    for line, advice in cases.items():
        result = envbuild(*line.split(), cwd=project, env={"PATH": project})
        assert (result.returncode, advice in result.stderr) == (2, True), f"{line}\n{result.stderr}"
        assert "hunter2" not in result.stderr
    assert not list(project.iterdir())
