"""Wheels that install the same files, judged before anything is built."""

from dataclasses import replace

import locks
import pytest
from packages import locked, tar, wheel

from envbuild.errors import BadInput, Conflict
from envbuild.image.build.layers import LayerCache, key_of
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render import render
from envbuild.util.reporter import Reporter

PKGUTIL = "# A namespace.\n__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
ENTRY_POINTS = "{name}-1.0.dist-info/entry_points.txt"
FRAMEWORK = {
    "tensorflow/__init__.py": "VERSION = 1",
    "google/__init__.py": "",
    "tests/test_all.py": "ours",
    "LICENSE": "ours",
    "tensorflow/LICENSE.txt": "ours",
    ENTRY_POINTS: "[console_scripts]\ntflite = tensorflow.lite:main\n",
}


@pytest.fixture
def find(cache):
    """Return a lock of wheels with these files, its overlaps, and the warnings about them."""

    def stored(name, files):
        filename, data = wheel(name, "1.0", files={path.format(name=name): text for path, text in files.items()})
        cache.put([data])
        return locked(filename, data, "pypi", name)

    def run(packages, *, framework=None, named=()):
        below = {"tensorflow": FRAMEWORK, **(framework or {})}
        layers = {
            layer: tuple(stored(name, files) for name, files in wheels.items())
            for layer, wheels in (("framework", below), ("packages", packages))
        }
        lock, reporter, warnings = replace(locks.CPU, layers=locks.CPU.layers | layers, required=named), Reporter(), []
        reporter.warn = warnings.append
        return lock, Overlaps(lock, LayerCache(cache, None, {}, reporter)), warnings

    return run


def order(overlaps):
    return [file.name for file in overlaps.install_order]


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"tensorflow/__init__.py": "VERSION = 2"}, "tensorflow/__init__.py"),
        ({"tensorflow/__init__.py": "", "tensorflow/plugin.py": "1"}, "tensorflow/__init__.py"),
        ({"other-1.0.data/platlib/tensorflow/__init__.py": "2"}, "tensorflow/__init__.py"),
        ({"other-1.0.data/data/lib/python3.10/site-packages/tensorflow/__init__.py": "2"}, "tensorflow/__init__.py"),
        ({"other-1.0.data/scripts/tflite": "#!/bin/sh"}, "bin/tflite"),
        ({ENTRY_POINTS: "[console_scripts]\r\n  tflite=other:main\r\n"}, "bin/tflite"),
    ],
)
def test_a_wheel_that_would_overwrite_the_framework_is_rejected(find, files, path):
    with pytest.raises(Conflict, match=f"other would overwrite files of tensorflow: {path}"):
        find({"other": files})


@pytest.mark.parametrize(
    "files",
    [
        {"tensorflow/__init__.py": "VERSION = 1"},
        {"google/__init__.py": PKGUTIL},
        {"tests/test_all.py": "theirs", "LICENSE": "theirs", "tensorflow/LICENSE.txt": "theirs"},
        {ENTRY_POINTS: "[console_scripts]\ntflite=tensorflow.lite:main [extra]\n"},
    ],
)
def test_harmless_overlaps_pass_in_silence(find, files):
    _, overlaps, warnings = find({"other": files})
    assert (order(overlaps), warnings) == ([], [])


def test_wheels_that_disagree_are_ordered_with_the_named_one_last_and_reported(find):
    packages = {"a": {"cv/core.so": "a"}, "b": {"cv/core.so": "b" * 99}, "c": {"c.py": "c"}}
    _, overlaps, [warning] = find(packages)
    assert order(overlaps) == ["a", "b"]
    assert "a and b both install cv/core.so. b is installed after a" in warning
    assert order(find(packages, named=("a",))[1]) == ["b", "a"]


def test_a_harmless_difference_is_ordered_too_since_it_changes_the_layer(find):
    _, overlaps, warnings = find({"a": {"README.md": "a"}, "b": {"README.md": "b"}})
    assert (order(overlaps), warnings) == (["a", "b"], [])


def test_overwriting_a_dependency_of_the_framework_is_reported(find):
    _, _, [warning] = find({"fast": {"PIL/Image.py": "2"}}, framework={"pillow": {"PIL/Image.py": "1"}})
    assert "pillow and fast both install PIL/Image.py" in warning


def test_the_framework_is_installed_after_a_dependency_that_has_its_files(find):
    lock, overlaps, _ = find({}, framework={"zz": {"tensorflow/__init__.py": "x" * 9999}})
    assert order(overlaps) == ["zz", "tensorflow"]
    step = next(one for one in render(lock, install_order=overlaps.install_order).layers if one.name == "framework")
    assert step.inputs["wheels/2/requirements.txt"].startswith("tensorflow==")
    assert step.script.index("wheels/1/requirements.txt") < step.script.index("wheels/2/requirements.txt")


def test_a_layer_that_was_built_in_parallel_is_not_taken_from_the_cache(find):
    lock, overlaps, _ = find({"a": {"x.py": "a"}, "b": {"x.py": "b"}})
    ordered = render(lock, install_order=overlaps.install_order)
    assert key_of(render(lock).layers[-2]) not in map(key_of, ordered.layers)


@pytest.mark.parametrize(("path", "recorded"), [("bin/tflite", "../../../bin/tflite"), ("", "tensorflow/__init__.py")])
def test_a_built_source_may_not_overwrite_the_framework_either(find, cache, path, recorded):
    site = "lib/python3.10/site-packages"
    files = {path or f"{site}/{recorded}": b"2", f"{site}/my_own-1.dist-info/RECORD": f"{recorded},,\n".encode()}
    layer = cache.put([tar({f"opt/python/{name}": content for name, content in files.items()})])
    with pytest.raises(Conflict, match="my-own would overwrite files of tensorflow"):
        find({})[1].check_layer(layer)


def test_a_wheel_that_is_no_archive_is_named(cache):
    cache.put([b"<html>"])
    lock = replace(locks.CPU, layers={"framework": (locked("a-1.0-py3-none-any.whl", b"<html>", "pypi"),)})
    with pytest.raises(BadInput, match=r"a-1\.0-py3-none-any\.whl cannot be unpacked"):
        Overlaps(lock, LayerCache(cache, None, {}, Reporter()))
