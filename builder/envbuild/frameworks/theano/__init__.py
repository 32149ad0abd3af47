"""The profile of Theano."""

from envbuild.frameworks import MajorMinor, Profile


def _device_variables(release: MajorMinor, gpu: bool) -> dict[str, str]:
    gpu_name = "gpu" if release == (0, 8) else "cuda"
    return {"+THEANO_FLAGS": f",device={gpu_name if gpu else 'cpu'},force_device=True,floatX=float32"}


PROFILE = Profile(
    name="theano",
    title="Theano",
    module="theano",
    precedence=5,
    distributions=("theano",),
    other_builds=("theano-pymc",),
    device_env=_device_variables,
    runs_nvcc=lambda release: release == (0, 8),
    without_cuda="has no working pygpu (or, for Theano 0.8, no nvcc whose version it can read)",
)
