"""The profile of JAX."""

from envbuild.frameworks import Profile, Xla

PROFILE = Profile(
    name="jax",
    title="JAX",
    module="jax",
    precedence=3,
    distributions=("jax",),
    binaries=("jaxlib",),  # TensorFlow 2.12 installs jax without jaxlib
    device_env=lambda release, gpu: {} if gpu else {"JAX_PLATFORMS": "cpu"},
    require_gpu_env={"JAX_PLATFORMS": "cuda,cpu"},
    share_gpu_env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
    caches={"JAX_COMPILATION_CACHE_DIR": ".cache/jax"},
    xla=lambda release: Xla(finds_wheels=True, directories=("jaxlib/cuda", "jax_cuda*_plugin/cuda"), essential=True),
)
