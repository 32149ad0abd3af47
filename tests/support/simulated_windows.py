"""`pytest -p simulated_windows`: envbuild and its tests see `win32`, and none of POSIX's modules and functions.

Libraries and child processes still see the real system. Path separators and file locking are not simulated.
"""

import builtins
import os
import re
import signal
import socket
import sys
from pathlib import Path
from types import ModuleType

_OURS = tuple(str(Path(__file__).parents[2] / name) + os.sep for name in ("builder", "tests"))
_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
_ATTRIBUTES = {
    os: "chown fchmod fork getegid geteuid getgid getgroups getpgid getuid killpg mkfifo openpty sched_getaffinity "
    "setsid statvfs uname O_DIRECTORY O_NOFOLLOW O_NONBLOCK",
    signal: "SIGALRM SIGCONT SIGHUP SIGKILL SIGPIPE SIGQUIT SIGSTOP SIGUSR1 SIGUSR2 SIGWINCH alarm setitimer",
    socket: "AF_UNIX",
}


def _caller_is_ours():
    file = sys._getframe(2).f_code.co_filename
    return file != __file__ and file.startswith(_OURS)


def _attribute(module, name, on_windows=None):
    def get(_):
        if not _caller_is_ours():
            return vars(module)[name]
        if on_windows is None:
            raise AttributeError(f"{module.__name__}.{name} does not exist on Windows")
        return on_windows

    return property(get, lambda _, value: vars(module).update({name: value}))


def _import(name, scope=None, *arguments, real=builtins.__import__, **options):
    if name in _MODULES and str((scope or {}).get("__file__")).startswith(_OURS):
        raise ModuleNotFoundError(f"{name} does not exist on Windows")
    return real(name, scope, *arguments, **options)


def _audit(event, arguments):
    if event == "subprocess.Popen" and Path(arguments[0]).name in ("sh", "bash"):
        raise OSError(f"Windows has no {arguments[0]}")
    creates = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
    if creates and re.search(r'[<>:"|?*\\]', Path(str(arguments[0])).name):
        raise OSError(f"Windows allows no file named {arguments[0]}")


for _module, _names in _ATTRIBUTES.items():
    _hidden = {name: _attribute(_module, name) for name in _names.split() if hasattr(_module, name)}
    _module.__class__ = type("Module", (ModuleType,), _hidden)
# importlib creates each new module by calling type(sys).
_of_sys = {"platform": _attribute(sys, "platform", "win32"), "__new__": lambda _, *names: ModuleType(*names)}
sys.__class__ = type("Module", (ModuleType,), _of_sys)
builtins.__import__ = _import
sys.addaudithook(_audit)
