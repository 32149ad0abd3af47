"""The entry point of the `envbuild` program.

Every import is inside a function, so that it happens after `sys.path` is cleaned and an early Ctrl-C is handled.
"""

import sys

_INTERRUPTED = 130


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    try:
        _remove_project_from_import_path()
        _prepare_process()
        from envbuild.cli import app

        app.main()
    except (KeyboardInterrupt, Exception) as error:
        # Python wraps an interruption in another error if it comes while a class or an extension module is set up.
        if not any(isinstance(found, KeyboardInterrupt) for found in (error, error.__cause__)):
            raise
        sys.exit(_INTERRUPTED)


def _remove_project_from_import_path() -> None:
    """Remove the working directory and the relative entries of PYTHONPATH from `sys.path`.

    Otherwise a file such as `yaml.py` in an untrusted repository would run on the host in place of a dependency. A
    directory stays if envbuild, its dependencies or the standard library are installed in it.
    """
    import os  # these two are frozen into the interpreter, so no file can replace them
    import site

    relative = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if not os.path.isabs(entry)]
    installed = [f"{__file__}/../../..", f"{os.__file__}/..", *site.getsitepackages(), site.getusersitepackages()]
    try:
        untrusted = set(map(os.path.realpath, [os.curdir, *relative]))
    except FileNotFoundError:  # the working directory was deleted, so nothing can be imported from it
        return
    untrusted -= set(map(os.path.realpath, installed))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in untrusted]


def _prepare_process() -> None:
    """Set up garbage collection, signals, the output encoding and HOME, before the command's modules are loaded."""
    import atexit
    import gc
    import io
    import os
    import signal
    from pathlib import Path

    # Collecting garbage while modules load, and once more at exit, would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    def hang_up(*_: object) -> None:
        # A dropped session sends the signal again, which would interrupt the cleanup.
        signal.signal(signal.SIGHUP, lambda *_: None)
        raise KeyboardInterrupt

    # These signals unwind the stack as Ctrl-C does, so that containers and partial files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not under nohup
        signal.signal(signal.SIGHUP, hang_up)

    if isinstance(sys.stdout, io.TextIOWrapper):  # a quoted log may have characters that the console cannot encode
        sys.stdout.reconfigure(errors="replace")
    try:
        Path.home()
    except RuntimeError:  # the user id has no account, as is common in a container
        os.environ["HOME"] = "/nonexistent"
