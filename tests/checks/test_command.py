"""The command check agrees with what happens when the command really runs in the image."""

import shlex
import sys

import pytest

from envbuild.checks.command import check_command
from envbuild.checks.inventory import take_inventory
from envbuild.checks.packages.project_imports import check_project_imports
from envbuild.checks.target import open_image
from envbuild.util.reporter import SILENT

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]

FILES = {
    "good.py": "import numpy\nfrom pkg import util, VALUE\nimport space.deep.mod\n"
    "try:\n import absent\nexcept ImportError:\n pass\ndef unused():\n import absent\n",
    "pkg/__init__.py": "VALUE = 1",
    "pkg/util.py": "from . import VALUE\nif __name__ == '__main__':\n import absent",
    "pkg/main.py": "from .util import VALUE",
    "app/__main__.py": "import numpy",
    "space/deep/mod.py": "",
    "python2.py": "print 'hello'",
    "too_new.py": "if (n := 1): pass",
    "bom.py": "\ufeffimport os\r\n",
    "uses_too_new.py": "import too_new",
    "new_stdlib.py": "import dataclasses",
    "in_main.py": "def main():\n import absent\nif __name__ == '__main__':\n main()",
    "gives_up.py": "try:\n import absent\nexcept ImportError:\n raise SystemExit('install it')",
    "wrong_name.py": "from pkg import OTHER",
    "wrong_submodule.py": "import pkg.nosuch",
    "examples/plain.py": "import pkg",
    "examples/extends.py": "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/..')\nimport pkg.util",
    "scripts/good.sh": '#!/bin/bash\nset -e\ncd "$(dirname "$0")/.."\npython good.py "$@"\n',
    "scripts/bad.sh": "#!/bin/sh\nexec python in_main.py\n",
    "scripts/crlf.sh": "python good.py\r\n",
    "scripts/arrays.sh": "a=(1 2)\n",
    "scripts/continued.sh": "python good.py \\\r\n  --lr 1\r\n",
    "scripts/loop.sh": "for a in 1; do\r\n python good.py\r\ndone\r\n",
    "scripts/direct.sh": "#!/bin/sh\r\npython good.py\r\n",
    "scripts/harmless.sh": "python good.py --lr 1\r\n",
    "pkg/cli.py": "def main():\n from pkg import work\ndef other():\n pass",
    "pkg/work.py": "import absent",
    "calls_main.py": "from pkg.cli import main\nmain()",
    "calls_other.py": "from pkg.cli import main, other\nother()",
    "bin/tool": "#!/usr/bin/env python\nimport absent\n",
    "tools/bin/works": "#!/bin/sh\n",
    "optional.py": "from contextlib import suppress\ndef try_import():\n return suppress(ImportError)\n"
    "with try_import():\n import absent",
    "renames_sys.py": "import sys as _sys\n_sys.path.insert(0, 'space/deep')\nimport mod",
    "path_from_job.py": "import os, sys\nsys.path.append(os.environ['LIBRARIES'])\nimport absent",
    "catches_tuple.py": "ERRORS = (ImportError,)\ntry:\n import absent\nexcept ERRORS:\n pass",
    "path_from_option.py": "import sys\nsys.path.append(sys.argv[1])\nimport absent",
    "generates.py": "open('generated.py', 'w').close()",
    "uses_protobuf.py": "import service_pb2",
}
STARTS = [
    "python -u -W ignore good.py --config nosuch.py",
    "python -m pkg.main",
    "python -m app",
    "python app",
    "python calls_other.py",
    "bash scripts/harmless.sh",
    "python bom.py",
    "python -m pip --version",
    "python examples/extends.py",
    "env PYTHONPATH=. python examples/plain.py",
    "scripts/good.sh --fast",
    "bash scripts/arrays.sh",
    "sh -c 'nvidia-smi; cd examples && python ../good.py'",
    "sh -c 'echo pass > /tmp/made.py && python /tmp/made.py'",
    "sh -c 'python nosuch.py || python good.py'",
    "sh -c 'if [ -d /nosuch ]; then export PATH=/nosuch:$PATH; fi; python good.py'",
    "sh -c 'cd tools && PATH=bin:$PATH works'",
    "bash -ec 'compgen -b; dirs; python good.py'",
    "bash -lc 'export PATH=/opt/python/bin:$PATH; python good.py'",
    "python optional.py",
    "python catches_tuple.py",
    "python renames_sys.py",
]
DIES = [
    "nosuch",
    "python -u nosuch.py",
    "python /app/good.py",
    "python -m nosuch",
    "python -m numpy.nosuch",
    "python -m pkg",
    "python -m pkg.util",
    "python pkg/main.py",
    "python -c 'import absent'",
    "python python2.py",
    "python uses_too_new.py",
    "python new_stdlib.py",
    "python gives_up.py",
    "python wrong_name.py",
    "python wrong_submodule.py",
    "python examples/plain.py",
    "env PYTHONPATH=/app python examples/plain.py",
    "python3.9 good.py",
    "torchrun good.py",
    "timeout 60 python -m cProfile nosuch.py",
    "bash nosuch.sh",
    "bash scripts/bad.sh",
    "bash scripts/crlf.sh",
    "sh scripts/arrays.sh",
    "bin/tool",
    "python calls_main.py",
    "sh -c 'cd examples && python good.py'",
    "sh -c 'python good.py && ./nosuch.sh'",
    "sh -c 'python good.py && python generated.py'",
    "bash -lc 'python good.py'",
    "bash -c 'pushd examples && popd && python nosuch.py'",
    "python uses_protobuf.py",
    "sh -c 'cd nosuch && python good.py'",
    "sh -c 'cd nosuch && python -m good'",
]


@pytest.fixture(scope="module")
def target(engine, small, tmp_path_factory):
    directory = tmp_path_factory.mktemp("work")
    for name, text in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode())
        (directory / name).chmod(0o755)
    with open_image(engine, small.image, directory=directory) as opened:
        yield opened, take_inventory(opened, with_lock=True)


@pytest.mark.parametrize("line", STARTS + DIES)
def test_a_command_passes_only_if_it_starts(target, line):
    opened, inventory = target
    checks, imports = check_command(opened, shlex.split(line), {})
    checks += check_project_imports(opened, inventory, imports, stub=None, reporter=SILENT).checks
    failures = [check.detail for check in checks if check.status == "failed"]
    assert "could not be" not in " ".join(failures)
    really = opened.host.run(f"env PYTHONDONTWRITEBYTECODE=1 {line}")
    assert (not failures, really.succeeded) == (line in STARTS,) * 2, (failures, really.stderr)


@pytest.mark.parametrize(
    "line", ["bash scripts/continued.sh", "bash scripts/loop.sh", "scripts/direct.sh", "bash scripts/crlf.sh"]
)
def test_a_script_that_crlf_breaks_is_named(target, line):
    (check,) = check_command(target[0], line.split(), {}).checks
    assert check.status == "failed"
    assert check.detail.startswith(f"{line.split()[-1]} has Windows line endings")


def test_a_module_of_the_project_is_not_taken_for_a_package(target):
    (check,) = check_command(target[0], ["python", "examples/plain.py"], {}).checks
    assert "`python -m examples.plain`, or set `PYTHONPATH: /work`" in check.detail


@pytest.mark.parametrize(
    "line",
    [
        "env PYTHONPATH=/mnt/code python -m job",
        "env PYTHONPATH=/mnt/code python in_main.py",
        "sh -c 'cd /mnt/code && python -m job'",
        "env PATH=/mnt/bin:/usr/bin job",
        "sh -c 'PATH=$TOOLS/bin:$PATH; job'",
        "python path_from_job.py",
        "python path_from_option.py /mnt/code",
        "python /mnt/code/good.py",
        "sh -c 'cd data && python ../good.py'",
        "sh -c 'python generates.py && python generated.py'",
        "sh -c 'protoc service.proto; python uses_protobuf.py'",
    ],
)
def test_what_a_mount_or_an_earlier_step_may_provide_is_not_required(target, line):
    opened, inventory = target
    checks, imports = check_command(opened, shlex.split(line), {})
    checks += check_project_imports(opened, inventory, imports, stub=None, reporter=SILENT).checks
    assert [check.detail for check in checks if check.status == "failed"] == []


def test_a_login_shell_that_loses_python_is_named(target):
    (check,) = check_command(target[0], ["bash", "--login", "-c", "python good.py"], {}).checks
    assert check.detail.startswith("python is not on PATH in a login shell")


def test_a_script_on_a_mount_is_a_warning(target):
    (check,) = check_command(target[0], ["python", "/mnt/code/job.py"], {}).checks
    assert (check.status, "must mount it" in check.warning) == ("skipped", True)
