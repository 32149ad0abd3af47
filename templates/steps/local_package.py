"""The extra steps in building a local package: a compile cache, an editable install, and a record of the inputs."""

import json
import re
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import compile_cache
from live_import import opens_built_file
from opened_files import counting_opens

HERE = Path(__file__).parent


@contextmanager
def building(build, env, source, prefix, site):
    """Wrap the commands that build the package in `source` and install it into `prefix`."""
    originals = {path for path in source.rglob("*") if path.is_file()}
    earlier_objects = HERE / "compile-cache.tar"
    if earlier_objects.exists():  # a Dockerfile and --prefix build without it
        (HERE / "compile-cache").mkdir()
        subprocess.run(["tar", "--extract", "--file", str(earlier_objects)], cwd=str(HERE), check=True)
        compile_cache.install(HERE / "compile-cache", env, source)
    with counting_opens(source) as opens:
        yield
    editable = add_live_import(build, source, originals, site)

    # Copying a file into the wheel opens it once. Any other use means that the result may depend on its content.
    read = {path for path in originals if not opens.is_complete or opens.counts[path.resolve()] > (path in editable)}
    modules = {path for path in editable if path.suffix == ".py" and path.with_name("__init__.py") not in originals}
    lists = {"read": read, "modules": modules}
    names = {key: sorted(str(path.relative_to(source)) for path in paths) for key, paths in lists.items()}
    script = (source / "setup.py").read_text("utf-8", "replace") if source / "setup.py" in originals else ""
    names["mentioned"] = sorted(set(re.findall(r"""["']([\w.-]+)["'/]""", script)))
    record = prefix / build["inputs_record"]
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(names, sort_keys=True))


def add_live_import(build, source, originals, site):
    """Install the hook that imports this package from a mounted checkout. Return the files that the hook covers."""
    packages, editable = {}, set()
    for installed in importable_in(site):
        origin = origin_of(installed, originals)
        if origin:
            files = [path.relative_to(installed) for path in sorted(installed.rglob("*")) if path.is_file()]
            built = [str(file) for file in files if origin / file not in originals]
            copies = {origin / file for file in files or [""] if is_copy(installed / file, origin / file)}
            modules = {path for path in copies if path.suffix == ".py"}
            # Such a module has its `__file__` in the image, so it also reads the installed data files.
            reads_installed = built and any(opens_built_file(str(module), built) for module in modules)
            editable |= modules if reads_installed else copies
            packages[".".join(installed.relative_to(site).with_suffix("").parts)] = {
                "source": str(Path(build["directory"], origin.relative_to(source))),
                "installed": str(installed.relative_to(site)),
                "built": built,
            }
    module = "_envbuild_live_" + build["name"].replace("-", "_")
    (site / (module + ".py")).write_text((HERE / "live_import.py").read_text() + f"\n\ninstall({packages!a})\n")
    (site / (module + ".pth")).write_text(f"import {module}\n")
    return editable


def is_copy(installed, original):
    return original.is_file() and original.read_bytes() == installed.read_bytes()


def importable_in(directory):
    """Yield the packages and modules in a directory, looking inside namespace packages, which may be shared."""
    for path in sorted(directory.iterdir()):
        if not path.stem.isidentifier() or path.suffix not in ("", ".py") or path.name == "__pycache__":
            continue
        if path.is_dir() and not any(path.glob("*.py")):
            yield from importable_in(path)
        else:
            yield path


def origin_of(installed, originals):
    """Find the directory or file of the source from which most of a package's Python files were copied."""
    by_name = {}
    for path in originals:
        by_name.setdefault(path.name, []).append(path)
    votes = Counter()
    for file in installed.rglob("*.py") if installed.is_dir() else [installed]:
        below = file.relative_to(installed).parts
        for original in by_name.get(file.name, ()):
            cut = len(original.parts) - len(below)
            if original.parts[cut:] == below and is_copy(file, original):
                votes[Path(*original.parts[:cut])] += 1
    return min(votes, key=lambda top: (top.name != installed.name, -votes[top], len(top.parts), top), default=None)
