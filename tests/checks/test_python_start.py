"""Which calls are followed from a script into the project's modules, against what Python really runs."""

import subprocess
import sys
from pathlib import Path

import pytest

from envbuild.checks.scripts import python_start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script runs in an image")

CLI = """
import sys
def main():
    from pkg import work
def indirect():
    return main()
def guarded():
    try:
        main()
    except ImportError:
        pass
def early(stop=True):
    if stop:
        return
    main()
def shadowed(main=int):
    main()
def generator():
    yield main()
def recursive(depth=1):
    if not depth:
        return
    recursive(0)
def never(function):
    return int
@never
def replaced():
    main()
async def serve():
    main()
class App:
    def run(self):
        main()
class Eager:
    def __init__(self):
        main()
app = App()
"""
FAIL = [
    "import sys\nfrom pkg.cli import main\nif __name__ == '__main__':\n sys.exit(main())",
    "import pkg.cli\npkg.cli.indirect()",
    "import pkg.cli as c\nc.App().run()",
    "from pkg import cli\nprint(end=cli.Eager())",
    "from pkg import start as go\ngo()",
    "from pkg.cli import app\napp.run()",
    "import asyncio\ndef go():\n from pkg.cli import serve\n asyncio.run(serve())\ngo()",
]
START = [
    *(f"from pkg import cli\ncli.{name}()" for name in ("guarded", "early", "shadowed", "generator", "recursive")),
    "from pkg.cli import replaced, App\nreplaced()\nApp()",
    "from pkg.cli import main\nmain = int\nmain()",
    "from pkg.cli import main\nFalse and main()",
]


def imports_of(write, script, arguments=()):
    write("pkg/__init__.py", "from .cli import main as start")
    write("pkg/cli.py", CLI)
    write("pkg/work.py", "import absent")
    write("go.py", script)
    root = str(Path.cwd())
    step = {"number": "0", "kind": "script", "target": "go.py", "path": f"{root}/go.py", "directory": root}
    (found,) = python_start.main([step | {"python_path": [], "arguments": arguments}], root)
    assert not found["0"]["problem"]
    return [module for module, _, _ in found["0"]["imports"]]


@pytest.mark.parametrize("script", FAIL + START)
def test_an_import_is_required_if_the_script_reaches_it(write, script):
    is_required = "absent" in imports_of(write, script)
    really = subprocess.run([sys.executable, "-S", "go.py"], capture_output=True, text=True, check=False)
    assert (is_required, "'absent'" in really.stderr) == (script in FAIL,) * 2


def test_help_needs_only_what_is_imported_at_the_top(write):
    assert "absent" not in imports_of(write, FAIL[0], ["--help"])
