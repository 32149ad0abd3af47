"""Build the source package that build.json describes, and install it into the prefix given as the argument.

The build has no GPU and no network. This script runs on the image's Python, so it must work on Python 3.6.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).parent
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
UV_OPTIONS = ("--python", sys.executable, "--offline", "--no-index", "--no-cache", "--no-config")
DESCRIBE = "import setuptools.build_meta as m, sys; m.__legacy__.prepare_metadata_for_build_wheel(sys.argv[1])"


def main():
    build = json.loads((HERE / "build.json").read_text())
    prefix = sys.argv[1]
    site = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    site.mkdir(parents=True, exist_ok=True)
    source = unpack(HERE / build["archive"], Path(build["unpack_into"])) / build["subdirectory"]

    def run(*argv):
        if subprocess.run([str(word) for word in argv], cwd=str(source), env=variables(build)).returncode:
            sys.exit("{} did not build.".format(build["name"]))

    def install():
        built = HERE / "built"
        run("uv", "build", "--wheel", *UV_OPTIONS, "--no-build-isolation", "--no-sources", "--out-dir", built)
        [wheel] = built.glob("*.whl")
        # Given the wheel's path, uv would parse its requirements, and reject an old package's non-standard ones.
        by_name = ("--find-links", built, wheel.name.partition("-")[0])
        run("uv", "pip", "install", *UV_OPTIONS, "--no-deps", "--no-installer-metadata", "--prefix", prefix, *by_name)

    if build.get("metadata_only") and (source / "setup.py").exists():
        run(sys.executable, "-c", DESCRIBE, site)
    elif "directory" in build:
        from local_package import building  # only the build of a local package has this script

        with building(build, variables(build), source, Path(prefix), site):
            install()
    else:
        install()


def unpack(archive, target):
    """Unpack a source archive into `target`, and return its top directory. Compilers record this path in binaries."""
    target.mkdir(parents=True)
    if archive.suffix == ".zip":
        shutil.unpack_archive(str(archive), str(target))
    else:
        subprocess.run(["tar", "--extract", "--no-same-owner", "--file", str(archive)], cwd=str(target), check=True)
    return min(path for path in target.iterdir() if path.is_dir())


def variables(build):
    jobs = str(max(1, min(len(os.sched_getaffinity(0)), free_memory() // build["memory_per_job"])))
    env = dict(os.environ, MAX_JOBS=jobs, PYTHONDONTWRITEBYTECODE="1", PYTHONUNBUFFERED="1")
    env.update(build["variables"])
    env.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", env["MAX_JOBS"])
    if "ENVBUILD_CAPABILITY" in env:
        env["PYTHONPATH"] = os.pathsep.join([str(HERE / "site"), env["PYTHONPATH"]])
    return env


def free_memory():
    """Return the bytes of memory that the machine has free, or the container's limit if that is less."""
    sizes = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    limits = [Path(path).read_text().strip() for path in MEMORY_LIMITS if Path(path).exists()]
    return min([int(sizes["MemAvailable:"]) * 1024] + [int(limit) for limit in limits if limit.isdigit()])


if __name__ == "__main__":
    main()
