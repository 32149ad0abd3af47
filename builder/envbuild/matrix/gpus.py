"""Finding a GPU's compute capability from the name that a user types or that a driver reports."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from envbuild.errors import BadInput
from envbuild.matrix.schema import Matrix
from envbuild.matrix.versions import numbers
from envbuild.model.machine import Gpu, Machine
from envbuild.model.platform import LINUX_AMD64

_CAPABILITY = re.compile(r"(?:(\d{1,2})[.,](\d)|(?:sm|compute|cc)[_ -]?(\d{1,2})\.?(\d))[af]?(?:\+ptx)?")
# The text around a name in the output of `nvidia-smi -L` and `lspci`, and a count as in "8x A100" or "A100:4".
_AROUND = re.compile(r"^gpu \d+: |\(uuid:.*|^.*\[(?=.*])|].*|^\d{1,2} ?[x*] ?|(?: ?[x*] ?|:)\d$")
# A board's maker puts words of its own on both sides of the chip's name.
_ON_A_BOARD = re.compile(r"\b[gr]tx ?\d{3,4}(?: ?ti\b)?(?: ?super\b)?\b")
# Makers, memory sizes and form factors, none of which changes the chip.
_NOISE = re.compile(
    r"\b(nvidia|geforce|laptop|notebook|mobile|gpu|with|max ?q|design|founders|workstation|server|edition|generation|"
    r"blackwell|oem|lhr|oc|pcie|sxm\d?|nvl|dgxs?|hbm\d\w?|pg\d+ \d+|mega|ls|\d+ ?gb?|\d\d?[abcq]$|mig .*)\b"
)
_PRODUCT_LINE = re.compile(r"^(tesla|quadro|grid)(?=[a-z])")
_SERIES = re.compile(r"^(gtx|gts|gt|rtx)")


def find_gpu(matrix: Matrix, text: str) -> tuple[Gpu, tuple[str, ...]]:
    """Return the GPU that a name, a compute capability or a cloud instance type refers to, and any warnings."""
    typed = text.strip().lower()
    if match := _CAPABILITY.fullmatch(typed):
        return _by_capability(matrix, ".".join(str(int(part)) for part in match.groups() if part)), ()
    bare = _AROUND.sub("", typed)
    name = _by_name(matrix, typed) or _by_instance(matrix, typed) or _by_name(matrix, bare)
    chip = _ON_A_BOARD.search(bare)
    if not name and chip and not re.search(r"\bada\b|\d{3}", bare.replace(chip[0], "", 1)):
        name = _by_name(matrix, chip[0])
    if not name:
        raise _unknown(matrix, text)
    models = matrix.hardware.cards
    sold = _capabilities(matrix, name)
    gpu = Gpu(name, models.common.get(name, sold[0]))
    warnings = []
    if others := [capability for capability in sold if capability != gpu.capability]:
        warnings.append(
            f"GPUs named {name} were sold with several capabilities. This plan uses the most common one, "
            f"{gpu.capability}; if yours has {' or '.join(others)}, pass that to --card."
        )
    later = f"{name.removeprefix('Quadro ')} Ada"
    if "Quadro" in name and "quadro" not in typed and later in _keys(matrix):
        warnings.append(f'This plan is for the {name}. If yours is the newer model, pass --card "{later}".')
    if name in models.arm:
        warnings.append(
            f"The {name} comes with an Arm processor, and envbuild's images run on {LINUX_AMD64.title} only."
        )
    return gpu, tuple(warnings)


def identify(matrix: Matrix, machine: Machine) -> Machine:
    """Fill in the capabilities that a driver older than 510 does not report."""
    return replace(machine, gpus=tuple(_identified(matrix, gpu) for gpu in machine.gpus))


def comes_with_arm(matrix: Matrix, gpu: Gpu) -> bool:
    """Return whether a GPU is sold only with an Arm processor, judging by its PCI id or else by its name."""
    models = matrix.hardware.cards
    for names in models.ids.values():
        for name, ids in names.items():
            if gpu.pci_id in ids.split():
                return name in models.arm
    try:
        return find_gpu(matrix, gpu.name)[0].name in models.arm
    except BadInput:
        return False


def describe(matrix: Matrix, capabilities: Iterable[str]) -> str:
    """Describe some capabilities as ranges, such as `Kepler (3.5) to Ada (8.9)`. A gap starts a new range."""
    known, wanted = matrix.hardware.capabilities, set(capabilities)
    runs: list[list[str]] = []
    for before, capability in zip([None, *known], known, strict=False):
        if capability in wanted:
            if before not in wanted:
                runs.append([])
            runs[-1].append(capability)
    return ", ".join(" to ".join(label(matrix, end) for end in dict.fromkeys((run[0], run[-1]))) for run in runs)


def label(matrix: Matrix, capability: str) -> str:
    """Return a capability with the name of its architecture, such as `Ada (8.9)`."""
    architecture = matrix.hardware.architecture_of(capability)
    return f"{architecture.name} ({capability})" if architecture else capability


def _identified(matrix: Matrix, gpu: Gpu) -> Gpu:
    if gpu.capability:
        return gpu
    for capability, names in matrix.hardware.cards.ids.items():
        if any(gpu.pci_id in ids.split() for ids in names.values()):
            return replace(gpu, capability=capability)
    try:
        return replace(gpu, capability=find_gpu(matrix, gpu.name)[0].capability)
    except BadInput:
        return gpu


def _by_capability(matrix: Matrix, capability: str) -> Gpu:
    known = matrix.hardware.capabilities
    if capability not in known and numbers(capability) < numbers(known[-1]):
        raise BadInput(
            f"No GPU for {LINUX_AMD64.title} has capability {capability}. The known ones are {', '.join(known)}."
        )
    return Gpu(capability, capability)


def _capabilities(matrix: Matrix, name: str) -> list[str]:
    return [capability for capability, names in matrix.hardware.cards.ids.items() if name in names]


def _key(name: str) -> str:
    """Normalise a GPU's name, removing every word that does not identify the chip."""
    return _NOISE.sub("", " ".join(re.findall("[a-z0-9]+", name.lower()))).replace(" ", "").removeprefix("geforce")


def _keys(matrix: Matrix) -> dict[str, str]:
    return {name: _key(name) for names in matrix.hardware.cards.ids.values() for name in names}


def _by_name(matrix: Matrix, typed: str) -> str | None:
    keys, wanted = _keys(matrix), _key(typed)
    # Each step matches more loosely: "Tesla A100" or "V100", then "RTX 5880", then "1080ti", then "K40" for a K40m.
    steps: list[Callable[[str], str]] = [
        lambda key: key,
        lambda key: _PRODUCT_LINE.sub("", key),
        lambda key: key if wanted.endswith("ada") else key.removesuffix("ada"),
        lambda key: _SERIES.sub("", key),
        lambda key: re.sub(r"^(k\d0|a100)[cdmst]$", r"\1", key),
    ]
    for step in steps:
        keys, wanted = {name: step(key) for name, key in keys.items()}, step(wanted)
        found = [name for name, key in keys.items() if key == wanted]
        if len({tuple(_capabilities(matrix, name)) for name in found}) > 1:
            raise BadInput(f"The GPU {typed!r} could be {' or '.join(found)}. Give its whole name.")
        if found:
            return found[0]
    return None


def _by_instance(matrix: Matrix, typed: str) -> str | None:
    instance = re.sub(r"^(ml\.|standard_)", "", typed)
    patterns = matrix.hardware.instances.cards.items()
    for candidates in ([instance], [f"{instance}.", f"{instance}-"]):  # a family may be given without a size
        names = [next((name for pattern, name in patterns if fnmatchcase(text, pattern)), "") for text in candidates]
        found = list(dict.fromkeys(filter(None, names)))
        if len(found) > 1:
            raise BadInput(f"{typed!r} has the {' in one cloud and the '.join(found)} in another. Give its size too.")
        if found:
            return found[0]
    return None


def _unknown(matrix: Matrix, text: str) -> BadInput:
    from difflib import get_close_matches

    typed, known = text.strip().lower(), matrix.hardware.capabilities
    by_name = {name.lower(): capabilities for name, capabilities in matrix.architectures.items()}
    meant = [
        capability
        for capability in known
        if typed == capability.replace(".", "") or capability in by_name.get(typed, ())
    ]
    if meant:
        return BadInput(
            f"{text!r} is not a GPU model. Give the GPU's name, or its capability: --card {' or '.join(meant)}."
        )
    if re.search(r"\b(amd|radeon|instinct|rx ?\d{3,4}|mi\d{2,3}x?|apple|intel|tpu|jetson)\b", typed):
        return BadInput(f"{text!r} is not one of NVIDIA's GPUs for {LINUX_AMD64.title}. For a CPU image, use --cpu.")
    names = {key: name for name, key in reversed(_keys(matrix).items())}
    close = [names[key] for key in get_close_matches(_key(text), names, n=3, cutoff=0.7)]
    guess = f" Did you mean {' or '.join(close)}?" if close else ""
    return BadInput(
        f"{text!r} is not an NVIDIA GPU or a GPU instance that envbuild knows.{guess} --card also takes a compute "
        "capability such as 8.6, which `nvidia-smi --query-gpu=compute_cap --format=csv` prints, or `any`."
    )
