"""Scripts and commands on this machine, over ssh and in a container."""

import getpass
import shutil
import subprocess
import sys

import pytest
from daemons import ssh_server

from envbuild.checks.backends import TIMED_OUT
from envbuild.checks.target import open_image, open_interpreter, open_ssh

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ssh_config(tmp_path_factory):
    with ssh_server(tmp_path_factory.mktemp("ssh")) as config:
        yield config


@pytest.fixture(params=["local", "ssh", pytest.param("image", marks=[pytest.mark.engine, pytest.mark.network])])
def target(request):
    if request.param == "local":
        yield open_interpreter(sys.executable)
    elif request.param == "ssh":
        yield open_ssh("box", sys.executable, config=request.getfixturevalue("ssh_config"))
    else:
        with open_image(request.getfixturevalue("engine"), request.getfixturevalue("tf29_gpu").image) as opened:
            yield opened


@pytest.fixture
def script(tmp_path):
    def write(source):
        (tmp_path / "job.py").write_text(source, "utf-8")
        return tmp_path / "job.py"

    return write


def test_a_script_gets_its_neighbours_arguments_and_variables(target, script, tmp_path):
    (tmp_path / "helper.py").write_text("def twice(text): return text * 2\n" + "# padding\n" * 100_000)
    job = script(
        "import os\nfrom .helper import twice\n"
        "def main(text):\n print('noise', end='')\n return {'text': twice(text), 'flag': os.environ['FLAG']}"
    )
    outcome = target.run_script(job, {"text": "é'\"$(x)%s\\"}, env={"FLAG": "a", "+FLAG": ",b"})
    assert (outcome.facts, outcome.error) == ({"text": "é'\"$(x)%s\\" * 2, "flag": "a,b"}, None)
    assert "noise" in outcome.log


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ("raise ValueError('the cause\\nand advice')", "ValueError: the cause"),
        ("os.kill(os.getpid(), 4)", "Python was terminated by an illegal instruction"),
        ("sys.exit(0)", "Python exited before the check script finished"),
        ("time.sleep(600)", "the check script was stopped at the deadline of 3 s"),
    ],
)
def test_facts_outlive_a_script_that_ends_early(target, script, ending, error):
    job = script(f"import os, sys, time\ndef main():\n yield {{'step': 1}}\n {ending}")
    outcome = target.run_script(job, deadline=3 if "sleep" in ending else 60)
    assert (outcome.facts, outcome.error) == ({"step": 1}, error)


def test_testinfra_modules_work_and_commands_have_a_deadline(target):
    assert target.host.file("/etc/passwd").contains("root")
    assert target.host.run("sort; exit 3", stdin=b"b\na\n").stdout == "a\nb\n"
    assert target.host.run("cat; exit 3").rc == 3
    assert target.host.run("sleep 20", deadline=0.5).rc == TIMED_OUT


def test_a_file_in_the_working_directory_is_not_the_framework(envbuild, tmp_path):
    (tmp_path / "torch.py").touch()
    (tmp_path / "json.py").write_text("raise SystemExit('shadowed')")
    venv = tmp_path / "an env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    result = envbuild("verify", "--interpreter", "an env", "--json", cwd=tmp_path)
    assert result.returncode == 2
    assert "has none of TensorFlow" in result.json["error"]["message"]


def test_an_interpreter_in_the_working_directory_is_not_looked_up_on_path(tmp_path, monkeypatch):
    (tmp_path / "python").symlink_to(sys.executable)
    monkeypatch.chdir(tmp_path)
    assert open_interpreter("./python").python == str(tmp_path / "python")


def test_the_command_over_ssh(envbuild, ssh_config, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    (next(tmp_path.glob("lib/*/site-packages")) / "torch.py").write_text("raise ImportError('libx.so is missing')")
    host = ["--ssh", f"{getpass.getuser()}@box", "--ssh-config", ssh_config]
    result = envbuild("verify", *host, "--interpreter", tmp_path / "bin/python")
    assert result.returncode == 5
    assert "failed   torch.import     ImportError: libx.so is missing" in result.stdout


def test_ssh_that_is_refused_is_a_network_error(envbuild, ssh_config):
    result = envbuild("verify", "--ssh", "no-such-user@box", "--ssh-config", ssh_config, "--json")
    assert (result.returncode, result.json["error"]["code"]) == (4, "network")
    assert "Permission denied" in result.json["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "Nothing to verify"),
        ([""], "is empty"),
        (["image", "--ssh", "box"], "not both"),
        (["--interpreter", "/no/such/python"], "is not a Python interpreter"),
        (["--interpreter", shutil.which("true") or "true"], "does not run as Python"),
        (["--ssh", "me:secret@box"], "without a password"),
        (["--ssh=-oBatchMode=no"], "--ssh takes"),
        (["--interpreter", sys.executable, "--card", "Radeon"], "'Radeon' is not one"),
        pytest.param(["envbuild-test:absent"], "has no image", marks=pytest.mark.engine),
        pytest.param(["tf==2.9"], "envbuild make", marks=pytest.mark.engine),
    ],
)
def test_bad_input(envbuild, arguments, says):
    result = envbuild("verify", *arguments, "--json")
    assert (result.returncode, result.json["error"]["code"]) == (2, "bad-input")
    assert says in result.json["error"]["message"]
    assert "secret" not in result.stdout + result.stderr
