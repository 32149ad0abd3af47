import sys
import threading

from envbuild.cli import progress
from envbuild.cli.progress import ConsoleReporter


def test_only_verbose_prints_every_line_and_never_among_the_results(capsys):
    for verbose in (False, True):
        with ConsoleReporter(verbose=verbose).script("Build a") as show:
            show("one")
            show("::two")
        out, err = capsys.readouterr()
        assert not out
        assert err.splitlines()[1:-1] == (["Build a | one", "Build a | ::two"] if verbose else [])


def test_with_no_terminal_a_silent_script_prints_heartbeats(monkeypatch):
    monkeypatch.setattr(progress, "_HEARTBEAT_SECONDS", 0.01)
    reporter, heard = ConsoleReporter(), threading.Event()
    reporter.note = lambda text: text == "Build a, 0 min so far | [2/9] nvcc" and heard.set()
    with reporter.script("Build a") as show:
        for line in ("[1/9] nvcc", "[2/9] nvcc", ""):
            show(line)
        assert heard.wait(30)


def test_a_terminal_shows_the_time_and_the_last_line_on_one_row(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    reporter = ConsoleReporter()
    with reporter.script("Build a") as show:
        show("[/2] nvcc " + "-Ifolder " * 50 + "hidden")
        with reporter.step("Another step redraws it"):
            drawn = capsys.readouterr().err
    assert "Build a | [/2] nvcc -Ifolder" in drawn and "0:00:" in drawn and "hidden" not in drawn
