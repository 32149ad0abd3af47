"""Draws conclusions from bench's measurements.

The thresholds are rules of thumb, and docs/reference/diagnostics.md lists them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from envbuild.diagnose.bench.figures import Comparison, JobRun, NoVerdict, Sample, Verdict
from envbuild.diagnose.explain import HARMLESS, explain
from envbuild.frameworks import profiles

WORTHWHILE_SPEEDUP = 2.0
SLOW_FIRST_USE = 30.0
BUSY = 70.0
NEARLY_IDLE = 10.0
SMALLEST_CONTEXT = 30.0
"""The least GPU memory, in MiB, that a process uses once it has initialised a GPU."""
MIN_SAMPLES = 6

_CACHE_VARIABLES = sorted(variable for known in profiles() for variable in known.caches)
_KEEP_COMPILED_CODE = (
    "Use a build with machine code for this GPU (`envbuild verify` lists the supported GPUs). Or keep what was "
    "compiled: CUDA_CACHE_MAXSIZE=4294967296 with ~/.nv/ComputeCache on a volume, "
    f"{' or '.join(_CACHE_VARIABLES)}. Keep input shapes fixed, since each new shape compiles again."
)
_PUT_IT_ON_THE_GPU = (
    "`envbuild verify` tells whether this environment can use the GPU at all. If it can, look at CUDA_VISIBLE_DEVICES, "
    "and move the model and each batch to the GPU (in torch, `.to('cuda')`)."
)
_RAISE_BATCH_SIZE = (
    "Raise the batch size until the GPU's use stops rising, and do not read results back on every step. A model of a "
    "few small layers is best trained on the CPU."
)


def judge_models(comparison: Comparison) -> Verdict | NoVerdict:
    """Conclude from the built-in models' timings whether the GPU is used, and whether it is faster than the CPU."""
    cpu, gpu = comparison.cpu, comparison.gpu
    if cpu.error:
        return NoVerdict(f"Training failed on the CPU: {cpu.error}")
    if gpu is None:
        return NoVerdict("No GPU is available, so these are CPU figures only.")
    if gpu.card is None and gpu.error is None:
        advice = "`envbuild verify --require-gpu` names what this environment lacks. Look at CUDA_VISIBLE_DEVICES too."
        return _unused(f"A GPU is present, but {comparison.framework} used the CPU.", gpu.log, advice)
    if gpu.first_use - cpu.first_use > SLOW_FIRST_USE:
        evidence = f"First use took {gpu.first_use:.0f} s on the GPU, against {cpu.first_use:.0f} s on the CPU."
        return Verdict("compilation", evidence, _KEEP_COMPILED_CODE)
    best = {model: (gain, batch) for (model, batch), gain in sorted(comparison.speedups.items(), key=lambda s: s[1])}
    if "cnn" not in best:
        return NoVerdict(f"Training failed on the GPU: {gpu.error}")
    verb = "trains" if comparison.trains else "runs"
    evidence = (
        f"At best the {gpu.card} {verb} the CNN at {best['cnn'][0]:.1f} times the CPU's speed (batch "
        f"{best['cnn'][1]}), and the tiny dense model at {best['dense'][0]:.1f} times (batch {best['dense'][1]})."
    )
    if best["cnn"][0] < WORTHWHILE_SPEEDUP:
        return Verdict("too-small", evidence, f"Even the CNN gains little on this GPU. {_RAISE_BATCH_SIZE}")
    return Verdict(
        "gpu-busy",
        evidence,
        "The environment works. If your model is as small as the dense one, a GPU will not speed it up. Otherwise "
        "measure your own job: add `-- python train.py`.",
    )


@dataclass(frozen=True)
class Reading:
    """The load on one GPU during one sample."""

    sample: Sample
    use: float
    memory: float | None
    """The GPU memory in use, in MiB, minus what was in use before the job started."""


def readings(job: JobRun) -> list[Reading]:
    """Return the readings of the GPU that the job used most. The list is empty if no GPU reports its utilisation."""

    def of(index: int) -> list[Reading]:
        before = job.before[index].memory
        found = []
        for sample in job.samples:
            gpu = sample.cards[index] if len(sample.cards) == len(job.before) else None
            if gpu and gpu.use is not None:
                memory = None if before is None or gpu.memory is None else gpu.memory - before
                found.append(Reading(sample, gpu.use, memory))
        return found

    by_gpu = [of(index) for index in range(len(job.before))]
    return max(by_gpu, key=lambda gpu: (any(map(_uses_gpu, gpu)), sum(r.use for r in gpu)), default=[])


def judge_job(job: JobRun) -> Verdict | NoVerdict:
    """Conclude from the samples of the user's job what limits its speed."""
    if job.status:
        return NoVerdict(f"The job failed with exit status {job.status}.")
    if not job.before:
        return NoVerdict("No GPU is available, so these are CPU figures only.")
    if len(job.samples) < MIN_SAMPLES:
        return NoVerdict(f"The job ended after {job.seconds:.1f} s, too soon to judge. Give it more steps.")
    if not (all_readings := readings(job)):
        return NoVerdict("nvidia-smi does not report the GPU's utilisation. That is normal under MIG.")
    if not (opened := [reading for reading in all_readings if _uses_gpu(reading)]):
        others = " Other programs were using the GPU." if fmean(r.use for r in all_readings) >= NEARLY_IDLE else ""
        return _unused(f"In {job.seconds:.0f} s the job took no memory on any GPU.{others}", job.output)

    # A single kernel at start-up is not training. Training shows as two active readings in a row, or one busy one.
    working = [
        index
        for index, reading in enumerate(opened)
        if reading.use >= BUSY or (reading.use and any(later.use for later in opened[index + 1 : index + 2]))
    ]
    first, last = (working[0], working[-1] + 1) if working else (len(opened), len(opened))
    if verdict := _compilation(job, all_readings, waiting=opened[:first], trained=bool(working)):
        return verdict
    if not any(reading.use for reading in opened):
        return _unused(f"The job initialised the GPU, but ran nothing on it in {_duration(opened):.0f} s.", job.output)
    return _training(job, opened[first:last] if last - first >= MIN_SAMPLES else opened)


def mean_cpu(samples: Iterable[Sample]) -> float | None:
    """Return the time-weighted mean of the number of busy CPU cores, or None if no sample has that number."""
    known = [sample for sample in samples if sample.cpu is not None]
    return fmean([s.cpu or 0.0 for s in known], [s.seconds for s in known]) if known else None


def _uses_gpu(reading: Reading) -> bool:
    return reading.use > 0 if reading.memory is None else reading.memory >= SMALLEST_CONTEXT


def _duration(period: Iterable[Reading]) -> float:
    return sum(reading.sample.seconds for reading in period)


def _compilation(
    job: JobRun, all_readings: Sequence[Reading], waiting: Sequence[Reading], trained: bool
) -> Verdict | None:
    seen = _duration(reading for reading in all_readings if reading.sample.compiling and reading.use < NEARLY_IDLE)
    if seen >= job.seconds / 4:
        evidence = f"A compiler ran, with the GPU idle, for {seen:.0f} s of {job.seconds:.0f} s."
        return Verdict("compilation", evidence, _KEEP_COMPILED_CODE)
    wait = _duration(waiting)
    if wait < job.seconds / 4 or (mean_cpu(reading.sample for reading in waiting) or 0) < 0.7:
        return None
    evidence = f"After initialising the GPU, the job kept the CPU busy and the GPU idle for {wait:.0f} s"
    evidence += f" of {job.seconds:.0f} s."
    if lines := [cause.evidence for cause in explain(job.output) if cause.id == "ptx-jit-slow"]:
        return Verdict("compilation", f"{evidence} It printed: {lines[0]}", _KEEP_COMPILED_CODE)
    if any(reading.sample.compiling for reading in waiting):
        return Verdict("compilation", f"{evidence} A compiler ran in that time.", _KEEP_COMPILED_CODE)
    if trained and wait >= SLOW_FIRST_USE:
        doubt = "No compiler was seen, so preparing data would look the same."
        return Verdict("compilation", f"{evidence} {doubt}", _KEEP_COMPILED_CODE)
    return None


def _training(job: JobRun, steady: Sequence[Reading]) -> Verdict:
    use, peak = fmean(reading.use for reading in steady), max(reading.use for reading in steady)
    idle = fmean(reading.use < NEARLY_IDLE for reading in steady)
    cpu = mean_cpu(reading.sample for reading in steady)
    evidence = f"While training, the GPU was in use {use:.0f}% of the time"
    evidence += "." if cpu is None else f", and the job kept {cpu:.1f} of {job.cores} cores busy."
    if use >= BUSY:
        if any((gpu.use or 0) >= NEARLY_IDLE for gpu in job.before):
            evidence += " Another program was using a GPU before the job started, so this figure may include its work."
        return Verdict(
            "gpu-busy", evidence, "The GPU is the bottleneck. Try mixed precision, a smaller model or a faster GPU."
        )

    prefetch = "Load ahead of the GPU (DataLoader's num_workers and pin_memory; tf.data's prefetch and parallel map)"
    if peak >= 50 and idle >= 0.25:
        evidence += f" It worked in bursts of up to {peak:.0f}%, and stood idle in {idle:.0%} of the samples."
        return Verdict("input-starved", evidence, f"{prefetch}, and cache decoded data.")
    if cpu is not None and cpu >= min(3.0, max(1.5, 0.85 * job.cores)):
        fix = "Preparing batches is the limit. Decode and resize once and cache that, augment on the GPU, or add cores."
        return Verdict("input-starved", evidence, fix)
    if cpu is not None and cpu < 0.5:
        evidence += " Both were waiting, most likely for a disk or the network."
        return Verdict("input-starved", evidence, f"Copy the data to a local disk. {prefetch}.")
    return Verdict(
        "too-small",
        f"{evidence} The load was steady, which suggests that launching each step takes longer than running it.",
        f"{_RAISE_BATCH_SIZE} If a larger batch changes nothing, the job is loading data in its main thread.",
    )


def _unused(evidence: str, log: str, advice: str = _PUT_IT_ON_THE_GPU) -> Verdict:
    if causes := [cause for cause in explain(log) if cause.id != HARMLESS]:
        return Verdict(
            "gpu-unused", f"{evidence} It printed: {causes[0].evidence}", f"{causes[0].summary} {causes[0].fix}"
        )
    return Verdict("gpu-unused", evidence, advice)
