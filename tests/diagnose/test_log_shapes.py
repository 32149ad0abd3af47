"""What explain reads from the shape of a message, and the cures that it offers."""

import re
import shlex

import pytest

from envbuild.diagnose.explain import explain
from envbuild.diagnose.logs.catalog import load_catalog
from envbuild.diagnose.logs.phrases import SLOT

CATALOG = load_catalog()
SIGNS = [sign for cause in CATALOG.causes.values() for sign in cause.signs]
FIXES = [cause.fix for cause in CATALOG.causes.values()] + [sign.fix for sign in SIGNS if sign.fix]
COMMANDS = sorted({command for fix in FIXES for command in re.findall(r"`envbuild make ([^`]*)`", fix)})
EXAMPLES = {"DATE": "2024-06-30", "VERSION": "3.10", "PACKAGE": "sox"}
LACKS_A_NAME = "AttributeError: module 'jax' has no attribute 'unheard_of'"


@pytest.mark.parametrize(
    ("log", "cause", "words"),
    [
        ("ImportError: libquux.so.3: cannot open shared object file", "system-library-unfit", "libquux.so.3"),
        ("ImportError: libqu\nux.so.3: cannot open shared object file", "system-library-unfit", "libquux.so.3"),
        ("ERROR: No matching distribution found for torch-quux", "no-wheel-for-python", "torch-quux"),
        ("a.c:1:10: fatal error: quux/Api.h: No such file or directory", "build-files-missing", "quux/Api.h"),
        ("ModuleNotFoundError: No module named 'Quux'", "package-not-installed", "Quux is not installed"),
        ("ModuleNotFoundError: No module named 'quux.old'", "dependency-version-drift", "quux is installed"),
        ("ModuleNotFoundError: No module named 'quux._C'", "extension-not-compiled", "quux._C"),
        (f'File "/home/me/net.py", line 2\n{LACKS_A_NAME}', "code-for-older-framework", "jax.unheard_of"),
        (f'File "/e/site-packages/optax/a.py", line 2\n{LACKS_A_NAME}', "companion-version-mismatch", "optax uses"),
        (f'File "C:\\e\\site-packages\\optax\\a.py", line 2\n{LACKS_A_NAME}', "companion-version-mismatch", "optax"),
    ],
)
def test_a_name_that_no_table_has_gives_a_guess_that_names_it(log, cause, words):
    first = explain(log)[0]
    assert (first.id, first.certain) == (cause, False)
    assert words in first.summary


def test_known_wording_wins_over_the_shape_of_its_line():
    assert [cause.id for cause in explain("AttributeError: module 'numpy' has no attribute 'float_'")] == [
        "numpy-too-new"
    ]


def test_a_library_that_stops_the_program_comes_before_one_that_is_only_warned_of():
    warning = (
        "Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file"
    )
    log = f"{warning}\nImportError: libGL.so.1: cannot open shared object file"
    assert explain(log)[0].id == "system-library-unfit"


WARNING = "Could not load dynamic library 'libcudart.so.11.0'"
OLD_GLIBC = "plugin: /lib/libm.so.6: version `GLIBC_2.29' not found"


@pytest.mark.parametrize(
    ("log", "certain"),
    [
        (WARNING, True),
        (f"{WARNING}\nKeyError: 'label'", False),
        (f"{OLD_GLIBC}\nRuntimeError: the plugin did not load", True),
        (f"{OLD_GLIBC}\nModuleNotFoundError: No module named 'quux'", False),
        (f"ModuleNotFoundError: No module named 'quux'\nImportError: {OLD_GLIBC}", True),
    ],
)
def test_a_cause_is_not_certain_if_the_log_may_end_on_something_else(log, certain):
    assert explain(log)[0].certain is certain


@pytest.mark.parametrize(
    ("log", "option"),
    [
        ("ImportError: libGL.so.1: cannot open shared object file", "--apt libgl1`"),
        ("ModuleNotFoundError: No module named 'sklearn'", "--with scikit-learn`"),
    ],
)
def test_the_fix_names_a_known_provider(log, option):
    assert option in explain(log)[0].fix


def test_no_package_is_guessed_from_a_module_name():
    assert "--with" not in explain("ModuleNotFoundError: No module named 'quux'")[0].fix


@pytest.mark.parametrize("arguments", COMMANDS)
def test_every_command_in_a_fix_resolves(arguments, envbuild, tmp_path):
    (tmp_path / "requirements.txt").write_text("torch==2.3.1\n")
    result = envbuild("resolve", *(EXAMPLES.get(word, word) for word in shlex.split(arguments)), cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def test_every_slot_and_kind_that_a_sign_uses_exists():
    for sign in SIGNS:
        used = {*sign.where, *sign.but, *SLOT.findall(f"{sign.summary} {sign.fix}"), *filter(None, [sign.lacks])}
        for text in sign.says:
            given = set(CATALOG.phrases[text].slots)
            if CATALOG.phrases[text].traced:
                given |= {"caller", "imported"}
            if "module" in given:
                given |= {"package", "owner"}
            assert used <= given, text
        assert set(" ".join([*sign.where.values(), *sign.but.values()]).split()) <= set(CATALOG.kinds)
