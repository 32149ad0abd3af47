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
# The compiler does not list the files that these directives make the assembler read.
ASSEMBLER_INCLUDE = re.compile(rb'\.incbin\b|\.include\s+\\?"')
WRAPPER = '#!/bin/sh\nexec {} "$0" "$@"\n'


def install(cache, env, source):
    """Wrap the compilers that a build with the variables `env` would find, and store their results in `cache`."""
    headers = digest(files_named(str(source), HEADER.fullmatch))  # `__has_include` may find a new one
    names = ["cc", "c++", "gcc", "g++", "nvcc", env.get("CC", ""), env.get("CXX", "")]
    found = {shutil.which(name, path=env["PATH"]) for name in names if name}
    for compiler in {os.path.realpath(path) for path in found if path}:
        real = compiler + ".real"  # a compiler finds its other parts relative to its own directory
        os.rename(compiler, real)
        argv = [sys.executable, "-I", "-S", os.path.abspath(__file__), str(cache), str(source), headers, real]
        with open(compiler, "w") as wrapper:
            wrapper.write(WRAPPER.format(" ".join(map(shlex.quote, argv))))
        os.chmod(compiler, 0o755)


def main(cache, source, headers, compiler, *argv):
    outputs = [value for option, value in zip(argv, argv[1:]) if option in OUTPUT_OPTIONS]
    is_nested = NESTED in os.environ  # nvcc and link-time optimization call gcc on temporary files
    os.environ[NESTED] = "1"
    if is_nested or COMPILE_OPTIONS.isdisjoint(argv) or not is_cacheable(argv, outputs):
        os.execv(compiler, argv)

    variables = {name: value for name, value in os.environ.items() if COMPILER_VARIABLES.fullmatch(name)}
    entry = os.path.join(cache, digest([compiler, argv, variables, headers]))
    if is_current(entry, source):
        for number, output in enumerate(outputs):
            shutil.copyfile(os.path.join(entry, str(number)), output)
        return 0
    status = subprocess.call(argv, executable=compiler, close_fds=False)
    inputs = status == 0 and inputs_of(compiler, argv)
    is_known = inputs and not any(ASSEMBLER_INCLUDE.search(read(path)) for path in inputs)
    if is_known and all(map(os.path.isfile, outputs)):
        save(entry, {"inputs": inputs, "state": state_of(inputs, source)}, outputs)
    return status


def is_cacheable(argv, outputs):
    """Return whether a command reads only files, and names every file that it writes."""
    has_other_files = any(re.match(r"-$|--keep|-keep|-save-temps|--coverage|-fprofile|-gsplit|-Wp,-M", a) for a in argv)
    names_object = "-o" in argv or "--output-file" in argv
    names_all = len(outputs) == (1 if DEPENDENCY_OPTIONS.isdisjoint(argv) else 2)
    return names_object and names_all and not has_other_files


def is_current(entry, source):
    try:
        with open(os.path.join(entry, "inputs.json")) as file:
            record = json.load(file)
        return record["state"] == state_of(record["inputs"], source)
    except (OSError, ValueError, KeyError):
        return False


def state_of(inputs, source):
    """Hash the content of the inputs, and the paths of the files that could take their place in an include path."""
    names = {os.path.basename(path) for path in inputs}
    contents = [hashlib.sha256(read(path)).hexdigest() for path in inputs]
    return digest([contents, files_named(source, names.__contains__)])


def files_named(source, matches):
    return sorted(os.path.join(top, name) for top, _, names in os.walk(source) for name in names if matches(name))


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


def save(entry, record, outputs):
    partial = f"{entry}.{os.getpid()}"
    os.makedirs(partial)
    for number, output in enumerate(outputs):
        shutil.copyfile(output, os.path.join(partial, str(number)))
    with open(os.path.join(partial, "inputs.json"), "w") as file:
        json.dump(record, file)
    shutil.rmtree(entry, ignore_errors=True)
    try:
        os.rename(partial, entry)
    except OSError:  # a parallel job ran the same command
        shutil.rmtree(partial)


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def read(path):
    with open(path, "rb") as file:
        return file.read()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
