"""Finding the project files that a command's arguments name but that are not copied into the image."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from envbuild.project.command import CommandStep, MountedDirectory
from envbuild.project.command.steps import absolute
from envbuild.project.files.copying import MAX_BYTES
from envbuild.util.credentials.files import file_suspicion
from envbuild.util.credentials.heuristics import Suspicion


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z])({words})s?(file|path)?(?![a-z])")


_OUTPUT = _any_word("o|out|output|save|dump|write|export|dest|dst|to|log|result|report|metric|prediction|cache|pid")
_SETTINGS = _any_word("config|cfg|conf|setting|h?param|option|flag|vocab|tokenizer|template|schema|prompt")
_DATA = _any_word("data|dataset|input|corpus|annotation|manifest")
_LOADED = _any_word("pretrained|init|load|teacher")
_WRITES_MODELS = _any_word("(pre)?train(ing|er)?|fit|finetune|export|convert|quantize|download")
_SETTINGS_SUFFIXES = {".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin", ".jsonnet", ".py", ".sh"}
_MODEL_SUFFIXES = {".onnx", ".pt", ".pth", ".ckpt", ".safetensors", ".gguf", ".keras", ".pb", ".tflite", ".joblib"}
_DATA_SUFFIXES = {".csv", ".tsv", ".jsonl", ".parquet", ".arrow", ".npy", ".npz", ".tfrecord", ".tar", ".zip", ".gz"}
_FILE_TOOLS = {"rm", "touch", "tee", "cp", "mv", "ln", "wget", "curl"}


class NamedFile(NamedTuple):
    path: Path
    is_needed: bool
    """Whether the command must read the file from the image. If not, the job may mount the file or create it."""


def uncopied_arguments(
    steps: Iterable[CommandStep], mount: MountedDirectory, is_copied: Callable[[Path], bool]
) -> Iterator[NamedFile]:
    """Yield the existing files that the arguments name and that are not copied, except outputs and datasets."""
    for step in (step for step in steps if step.target not in _FILE_TOOLS):
        for option, value in _values(step.arguments):
            path = mount.host_path(absolute(step.directory, value))
            if not (path and os.path.isfile(path)) or is_copied(path):  # noqa: PTH113  (never raises)
                continue
            if _OUTPUT.search(option) and not _SETTINGS.fullmatch(re.split(r"[-_.]", option)[-1]):
                continue
            if _SETTINGS.search(option) or path.suffix in _SETTINGS_SUFFIXES:
                is_read = not _OUTPUT.search(option)
            elif path.suffix in _MODEL_SUFFIXES or re.search("model|weights", option):
                program = [step.target, *(word for word in step.arguments[:1] if word.isidentifier())]
                is_read = bool(_LOADED.search(option)) or not _WRITES_MODELS.search(" ".join(program))
            elif path.suffix in _DATA_SUFFIXES or _DATA.search(f"{option} {value}"):
                continue
            else:
                is_read = bool(_SETTINGS.search(path.name))
            may_be_mounted = file_suspicion(path.name) is not Suspicion.NONE or path.stat().st_size > MAX_BYTES
            yield NamedFile(path, is_read and not may_be_mounted)


def _values(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each value with its option, from `--option value`, `--option=value`, `key=value` and `@file`."""
    for before, word in pairwise(["", *arguments]):
        option, has_value, value = word.partition("=")
        if has_value:
            yield option, value
        elif word.startswith("@"):
            yield "options", word[1:]
        elif not word.startswith("-"):
            yield before if before.startswith("-") and "=" not in before else "", word
