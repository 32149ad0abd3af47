import pytest

from envbuild.cache import usage
from envbuild.runtime.engine.step_log import StepLog


def test_lines_are_whole_and_safe_however_they_arrive(cache):
    output = (
        "\x1b[1;31mcafé\x1b[0m\r\n\x1b]0;title\x07a\x08\x9b\u202eb\n\n1%\r2%\r"
        "from https://me:hun\x1b[0mter2@git.example/a\n\tend"
    ).encode()
    for size in (1, len(output)):
        shown = []
        with StepLog(cache, shown.append) as log:
            for start in range(0, len(output), size):
                log.write(output[start : start + size])
            log.flush()
            kept = log.keep()
        assert shown == ["café", "ab", "", "1%", "2%", "from https://git.example/a", "        end"]
        assert kept.read_text(encoding="utf-8").splitlines() == shown
    assert [file.path for file in usage.contents(cache)] == [kept]  # which is what `prune` goes by


def test_a_line_with_no_end_is_not_held_for_ever(cache):
    shown = []
    with StepLog(cache, shown.append) as log:
        log.write(b"." * 20_000)
    assert shown == ["." * 20_000]


@pytest.mark.parametrize(
    "error",
    [
        "      src/a.cpp:3:10: fatal error: THC/THC.h: No such file or directory",
        'DEBUG /tmp/a.cu(12): error: identifier "x" is undefined',
        "nvcc fatal   : Unsupported gpu architecture 'compute_89'",
        "g++: error: unrecognized command-line option '-std=c++23'",
        "/usr/bin/ld: cannot find -lcuda",
    ],
)
def test_the_excerpt_has_the_compilers_first_error_and_the_end(cache, error):
    noise = ["_configtest.c:1:1: error: expected", "a.c:1:1: warning: unused 'error'", *["compiling"] * 50]
    traceback = [f"  File setup.py, line {number}" for number in range(100)]
    with StepLog(cache, lambda line: None) as log:
        log.write("\n".join([*noise, error, *["context"] * 7, "b.c:1:1: error: second", *traceback, ""]).encode())
    assert log.excerpt() == ["compiling", "compiling", error, *["context"] * 7, "...", *traceback[-30:]]
