"""Build the source that build.json describes, and install it below the folder that is given.

There is no GPU and no network here. It runs on the image's Python, so it keeps to Python 3.6.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
UV_OPTIONS = ("--python", sys.executable, "--offline", "--no-index", "--no-cache", "--no-config")
DESCRIBE = "import setuptools.build_meta as m, sys; m.__legacy__.prepare_metadata_for_build_wheel(sys.argv[1])"


def main():
    build = json.loads((HERE / "build.json").read_text())
    prefix = sys.argv[1]
    site = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    site.mkdir(parents=True)
    source = unpack(HERE / build["archive"]) / build["subdirectory"]
    originals = {path for path in source.rglob("*") if path.is_file()}

    def run(*words):
        if subprocess.run([str(word) for word in words], cwd=str(source), env=variables(build)).returncode:
            sys.exit("{} did not build.".format(build["name"]))

    if build["metadata_only"] and (source / "setup.py").exists():
        run(sys.executable, "-c", DESCRIBE, site)
        return
    run("uv", "build", "--wheel", *UV_OPTIONS, "--no-build-isolation", "--no-sources", "--out-dir", HERE / "built")
    [wheel] = HERE.glob("built/*.whl")
    # Given by its path, uv would parse the wheel's requirements, and refuse an old package's odd ones.
    by_name = ("--find-links", wheel.parent, wheel.name.partition("-")[0])
    run("uv", "pip", "install", *UV_OPTIONS, "--no-deps", "--no-installer-metadata", "--prefix", prefix, *by_name)
    if build["folder"]:
        add_live_import(build, source, originals, site)


def unpack(archive):
    """Return the one folder that a source archive holds."""
    target = HERE / "source"
    target.mkdir()
    if archive.suffix == ".zip":
        shutil.unpack_archive(str(archive), str(target))
    else:
        subprocess.run(["tar", "--extract", "--no-same-owner", "--file", str(archive)], cwd=str(target), check=True)
    return min(path for path in target.iterdir() if path.is_dir())


def variables(build):
    jobs = str(max(1, min(len(os.sched_getaffinity(0)), free_memory() // build["memory_per_job"])))
    found = dict(os.environ, MAX_JOBS=jobs, PYTHONDONTWRITEBYTECODE="1", PYTHONUNBUFFERED="1")
    found.update(build["variables"])
    found.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", found["MAX_JOBS"])
    if "ENVBUILD_CAPABILITY" in found:
        found["PYTHONPATH"] = os.pathsep.join([str(HERE / "site"), found["PYTHONPATH"]])
    return found


def free_memory():
    """In bytes: what the machine has to spare, or the container's limit if that is less."""
    sizes = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    limits = [Path(path).read_text().strip() for path in MEMORY_LIMITS if Path(path).exists()]
    return min([int(sizes["MemAvailable:"]) * 1024] + [int(limit) for limit in limits if limit.isdigit()])


def add_live_import(build, source, originals, site):
    """Install what imports this package's Python files from the checkout, where one is mounted."""
    packages = {}
    for installed in importable_in(site):
        origin = origin_of(installed, originals)
        if origin:
            files = [path.relative_to(installed) for path in sorted(installed.rglob("*")) if path.is_file()]
            packages[".".join(installed.relative_to(site).with_suffix("").parts)] = {
                "source": str(Path(build["folder"], origin.relative_to(source))),
                "installed": str(installed.relative_to(site)),
                "built": [str(file) for file in files if origin / file not in originals],
            }
    module = "_envbuild_live_" + build["name"].replace("-", "_")
    (site / (module + ".py")).write_text((HERE / "live_import.py").read_text() + f"\n\ninstall({packages!a})\n")
    (site / (module + ".pth")).write_text(f"import {module}\n")


def importable_in(folder):
    """Yield the packages and modules in a folder. A namespace may be shared, so it is looked into."""
    for path in sorted(folder.iterdir()):
        if not path.stem.isidentifier() or path.suffix not in ("", ".py") or path.name == "__pycache__":
            continue
        if path.is_dir() and not any(path.glob("*.py")):
            yield from importable_in(path)
        else:
            yield path


def origin_of(installed, originals):
    """Find the folder or file of the source from which most of a package's Python files were copied."""
    by_name = {}
    for path in originals:
        by_name.setdefault(path.name, []).append(path)
    votes = Counter()
    for file in installed.rglob("*.py") if installed.is_dir() else [installed]:
        below = file.relative_to(installed).parts
        for twin in by_name.get(file.name, ()):
            cut = len(twin.parts) - len(below)
            if twin.parts[cut:] == below and twin.exists() and twin.read_bytes() == file.read_bytes():
                votes[Path(*twin.parts[:cut])] += 1
    return min(votes, key=lambda one: (one.name != installed.name, -votes[one], len(one.parts), one), default=None)


if __name__ == "__main__":
    main()
