import io
import json
import re
import shlex
import textwrap
from functools import cache
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.cli.explain import print_causes_of
from envbuild.diagnose.explain import explain, explain_stream
from envbuild.diagnose.logs import text
from envbuild.diagnose.logs.catalog import load_catalog
from envbuild.diagnose.logs.clues import DEDUCED
from envbuild.matrix import load
from envbuild.model.options import Options
from envbuild.resolver.planner import plan_request

BY_CAUSE = yaml.safe_load(Path(__file__).with_name("logs.yaml").read_text("utf-8"))
LOGS = [(cause, log) for cause, logs in BY_CAUSE.items() for log in logs]
MATRIX = load()
OUT_OF_MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB"


@cache
def ids(log):
    return [cause.id for cause in explain(log)]


def each_line(change):
    return lambda log: "\n".join(map(change, log.splitlines()))


def cut(width):
    return each_line(lambda line: "\n".join(line[start : start + width] for start in range(0, len(line), width)))


STAMPED = each_line(lambda line: f"2026-03-01T09:15:02.1234567Z {line}")
DISGUISES = {
    "colours": lambda log: re.sub(r"\w+", lambda word: f"\x1b[1;31m{word[0]}\x1b[0m", log),
    "colours without ESC": lambda log: re.sub(r"\w+", lambda word: f"[31m{word[0]}[0m", log),
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "wrapped at words": each_line(lambda line: textwrap.fill(line, 30, subsequent_indent="    ")),
    "cut inside words, then stamped": lambda log: STAMPED(cut(37)(log)),
    "Compose": lambda log: each_line(lambda line: f"trainer-1  | {line}")(cut(50)(log)),
    "BuildKit": lambda log: each_line(lambda line: f"#9 12.34 {line}")(cut(50)(log)),
    "journal": lambda log: each_line(lambda line: f"Mar  1 09:15:02 box python[71]: {line}")(cut(50)(log)),
    "boxed": lambda log: each_line(lambda line: f"│ {line:<60} │")(cut(60)(log)),
}


@pytest.mark.parametrize(("cause", "log"), LOGS, ids=[cause for cause, _ in LOGS])
def test_first_cause(cause, log):
    found = explain(log)
    assert (found[0].id if found else "unknown") == cause
    assert all(each.evidence and each.evidence in log for each in found)


@pytest.mark.parametrize(
    ("log", "certain"), [(OUT_OF_MEMORY, True), ("ImportError: libcuda.so.1: cannot open shared object file", False)]
)
def test_a_message_with_several_causes_is_not_certain(log, certain):
    assert explain(log)[0].certain is certain


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.slow
def test_the_form_of_a_log_makes_no_difference(disguise):
    assert [log for _, log in LOGS if ids(DISGUISES[disguise](log)) != ids(log)] == []


def test_noise_never_displaces_a_cause():
    noise = "\n".join(BY_CAUSE["harmless"][:3])
    faults = [(cause, log) for cause, log in LOGS if cause not in ("harmless", "unknown")]
    assert [log for cause, log in faults if ids(f"{noise}\n{log}\n{noise}")[0] != cause] == []


def test_every_cause_has_a_log_and_every_clue_a_use():
    catalog = load_catalog()
    assert set(BY_CAUSE) == {*catalog.causes, "unknown"}
    used = {clue for cause in catalog.causes.values() for sign in cause.signs for clue in sign.when + sign.unless}
    assert used <= {*catalog.clues, *DEDUCED}
    for phrase, compiled in catalog.phrases.items():
        assert compiled.needs, f"{phrase} has no literal text, so it would run on every window"
        assert compiled.pattern.search(b"") is None, phrase
        assert not any(b"|" in piece for group in compiled.needs for piece in group), f"{phrase} nests its devices"


@pytest.mark.parametrize(
    ("log", "command"),
    [
        ("ERROR: No matching distribution found for tensorflow==1.15", "envbuild make tf==1.15 --gpu"),
        ("No matching distribution found for torch==1.13.1+cu116", "envbuild make torch==1.13.1 --gpu --cuda 11.6"),
        (
            "PyTorch: The NVIDIA driver on your system is too old (found version 11040)",
            "envbuild make torch --gpu --driver 470",
        ),
        (
            "TensorFlow version: 2.9.0\n/env/lib/python3.9/site-packages/x.py\nDescriptors cannot be created directly",
            "envbuild make tf==2.9.0 --gpu --python 3.9",
        ),
        (
            "onnxruntime-gpu==1.19.2\nFailed to load library libonnxruntime_providers_cuda.so with error: "
            "libcudnn.so.9: cannot open shared object file",
            "envbuild make onnxruntime==1.19.2 --gpu",
        ),
        (
            "CuPy Version : 13.3.0\nRuntimeError: CuPy failed to load libnvrtc.so.12: OSError",
            "envbuild make cupy==13.3.0 --gpu",
        ),
        (OUT_OF_MEMORY + "\ntorch==2.4.0", None),
        ("AssertionError: Torch not compiled with CUDA enabled", None),
    ],
)
def test_make_line(log, command):
    assert explain(log)[0].command == command


@settings(max_examples=25)
@given(
    log=st.sampled_from([log for cause, log in LOGS if cause not in ("harmless", "unknown")]),
    spec=st.sampled_from(["tensorflow==1.14.0", "tensorflow==2.9.77", "torch==1.4.0", "torch==2.8.0", "torch==9.9"]),
    machine=st.sampled_from(["", "compute capability: 3.5", "RTX 5090", "GTX 1080 Ti Driver Version: 410.48"]),
)
def test_every_make_line_resolves(log, spec, machine):
    for command in filter(None, (cause.command for cause in explain(f"{spec}\n{machine}\n{log}"))):
        specs, _, options = " ".join(shlex.split(command)[2:]).partition(" --gpu")
        values = dict(re.findall(r"--(\w+) ((?:(?! --).)+)", options))
        assert plan_request(Options(specs=tuple(specs.split()), gpu=True, **values), MATRIX).environment.gpu


@given(st.integers(-80, 10), st.sampled_from(["\n", " "]))
@settings(max_examples=12)
@pytest.mark.slow
def test_a_message_across_two_windows(shift, joint):
    log = "x" * (2 * text.WINDOW + shift) + joint + OUT_OF_MEMORY
    (cause,) = explain_stream(io.StringIO(log))
    assert "CUDA out of memory" in cause.evidence
    assert len(cause.evidence) <= 600


@given(st.text())
def test_any_text_around_a_message(junk):
    assert "gpu-out-of-memory" in ids(f"{junk}\n{OUT_OF_MEMORY}\n{junk}")


def test_evidence_is_the_line_without_its_dressing_or_a_login():
    log = "ok\n12:00:01 \x1b[31mNo matching distribution found for torch at https://me:secret@host/simple\x1b[0m\nbye"
    assert explain(log)[0].evidence == "No matching distribution found for torch at https://***@host/simple"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_command_reads_a_file_or_standard_input(envbuild, tmp_path, encoding):
    (log := tmp_path / "train.log").write_bytes(f"Époque 1\r\n{OUT_OF_MEMORY}\r\n".encode(encoding))
    with log.open("rb") as stdin:
        results = [envbuild("explain", log, "--json"), envbuild("explain", "--json", stdin=stdin)]
    for result in results:
        assert [(c["id"], c["evidence"]) for c in result.json["causes"]] == [("gpu-out-of-memory", OUT_OF_MEMORY)]


def test_command_prints_cause_line_fix_and_make_line(envbuild):
    log = "ERROR: No matching distribution found for tensorflow==1.15"
    printed = envbuild("explain", "-", input=log).stdout
    for part in ("Cause: no-wheel-for-python", log, "Use a Python", "envbuild make tf==1.15 --gpu"):
        assert part in printed
    assert "`envbuild make tf==1.15 --gpu`" in envbuild("explain", "--json", input=log).json["causes"][0]["fix"]


def test_an_unknown_log_says_so(envbuild):
    assert "No known cause" in envbuild("explain", input="KeyError: 3").stdout
    result = envbuild("explain", "--json", input="KeyError: 3")
    assert (result.returncode, json.loads(result.stdout)) == (0, {"causes": []})


@pytest.mark.parametrize("name", ["absent.log", "."])
def test_a_path_that_is_no_file(envbuild, tmp_path, name):
    result = envbuild("explain", tmp_path / name, "--json")
    assert (result.returncode, result.json["error"]["code"]) == (2, "bad-input")


def test_failures_are_explained_on_standard_error_and_noise_is_not(capsys):
    print_causes_of(BY_CAUSE["harmless"][0])
    assert capsys.readouterr() == ("", "")
    print_causes_of(OUT_OF_MEMORY)
    out, err = capsys.readouterr()
    assert (out, "gpu-out-of-memory" in err) == ("", True)
