"""Reuse the object files of an earlier build of a local package, so that editing Python compiles no C or CUDA.

`install` replaces the compilers of a throwaway build container with wrappers that run this script. An object file is
reused only if the command and every file that the compiler read are unchanged. ccache does the same, but no lock
includes it.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

NESTED = "ENVBUILD_INSIDE_COMPILER"
COMPILER_VARIABLES = re.compile(r"CPATH|\w+_INCLUDE_PATH|COMPILER_PATH|SOURCE_DATE_EPOCH|(NVCC|GCC|CUDA)\w*")
HEADER = re.compile(r".*\.(h|hh|hpp|hxx|cuh|in[cl]|[it]pp)", re.IGNORECASE)
COMPILE_OPTIONS = {"-c", "--compile", "-dc", "--device-c"}
OUTPUT_OPTIONS = {"-o", "--output-file", "-MF", "--dependency-output"}
DEPENDENCY_OPTIONS = {"-MD", "-MMD", "-MP", "--generate-dependencies-with-compile"}
WRAPPER = '#!/bin/sh\nexec {} "$0" "$@"\n'


def install(cache, env, source_files):
    """Wrap the compilers that a build with the variables `env` would find, and store their results in `cache`."""
    # A new header can shadow one that an earlier compilation read.
    headers = digest(sorted(str(path) for path in source_files if HEADER.fullmatch(path.name)))
    names = ["cc", "c++", "gcc", "g++", "nvcc", env.get("CC", ""), env.get("CXX", "")]
    found = {shutil.which(name, path=env["PATH"]) for name in names if name}
    for compiler in {os.path.realpath(path) for path in found if path}:
        real = compiler + ".real"  # a compiler finds its other parts relative to its own directory
        os.rename(compiler, real)
        argv = [sys.executable, "-I", "-S", os.path.abspath(__file__), str(cache), headers, real]
        with open(compiler, "w") as wrapper:
            wrapper.write(WRAPPER.format(" ".join(map(shlex.quote, argv))))
        os.chmod(compiler, 0o755)


def main(cache, headers, compiler, *argv):
    outputs = [value for option, value in zip(argv, argv[1:]) if option in OUTPUT_OPTIONS]
    is_nested = NESTED in os.environ  # nvcc and link-time optimization call gcc on temporary files
    os.environ[NESTED] = "1"
    if is_nested or COMPILE_OPTIONS.isdisjoint(argv) or not is_cacheable(argv, outputs):
        os.execv(compiler, argv)

    variables = {name: value for name, value in os.environ.items() if COMPILER_VARIABLES.fullmatch(name)}
    entry = os.path.join(cache, digest([compiler, argv, variables, headers]))
    if is_current(entry):
        for number, output in enumerate(outputs):
            shutil.copyfile(os.path.join(entry, str(number)), output)
        return 0
    status = subprocess.call(argv, executable=compiler, close_fds=False)
    inputs = status == 0 and inputs_of(compiler, argv)
    if inputs and all(map(os.path.isfile, outputs)):
        save(entry, inputs, outputs)
    return status


def is_cacheable(argv, outputs):
    """Return whether a command reads only files, and names every file that it writes."""
    has_other_files = any(re.match(r"-$|--keep|-keep|-save-temps|--coverage|-fprofile|-gsplit|-Wp,-M", a) for a in argv)
    names_object = "-o" in argv or "--output-file" in argv
    names_all = len(outputs) == (1 if DEPENDENCY_OPTIONS.isdisjoint(argv) else 2)
    return names_object and names_all and not has_other_files


def is_current(entry):
    try:
        with open(os.path.join(entry, "inputs.json")) as file:
            return all(file_digest(path) == expected for path, expected in json.load(file).items())
    except (OSError, ValueError):
        return False


def inputs_of(compiler, argv):
    """Return the files that a compilation reads, or an empty list if the compiler cannot tell."""
    with_values = OUTPUT_OPTIONS | {"-MT", "-MQ"}
    dropped = COMPILE_OPTIONS | DEPENDENCY_OPTIONS | with_values
    kept = [word for before, word in zip(("", *argv), argv) if word not in dropped and before not in with_values]
    listing = subprocess.run([*kept, "-M"], executable=compiler, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    rule = os.fsdecode(listing.stdout).replace("\\\n", " ").partition(":")[2]
    included = [word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", rule)]
    if listing.returncode or not included or not all(map(os.path.isfile, included)):
        return []
    named = [word.lstrip("@") for word in kept[1:]]  # among them are files of further options
    return included + [path for path in named if os.path.isfile(path)]


def save(entry, inputs, outputs):
    partial = f"{entry}.{os.getpid()}"
    os.makedirs(partial)
    for number, output in enumerate(outputs):
        shutil.copyfile(output, os.path.join(partial, str(number)))
    with open(os.path.join(partial, "inputs.json"), "w") as file:
        json.dump({path: file_digest(path) for path in inputs}, file)
    shutil.rmtree(entry, ignore_errors=True)
    try:
        os.rename(partial, entry)
    except OSError:  # a parallel job ran the same command
        shutil.rmtree(partial)


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path):
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
