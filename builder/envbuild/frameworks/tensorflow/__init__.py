"""The profile of TensorFlow."""

from envbuild.frameworks import MajorMinor, Profile, Xla


def _xla(release: MajorMinor) -> Xla | None:
    if release[:1] == (1,):
        return None
    return Xla(finds_wheels=release >= (2, 14))  # the release that first offered the nvcc wheel


def _bundled_front_end(release: MajorMinor) -> str | None:
    # Most TensorFlow 2 programs use tf.keras, which a wrong dependency can break even if `import tensorflow` works.
    return None if release[:1] == (1,) else "keras"


PROFILE = Profile(
    name="tensorflow",
    title="TensorFlow",
    module="tensorflow",
    precedence=1,
    distributions=("tensorflow", "tensorflow-cpu", "tensorflow-gpu"),
    other_builds=("tensorflow-intel", "tf-nightly"),
    bundled_front_end=_bundled_front_end,
    links_driver=lambda release: (1, 1) <= release <= (1, 13),
    share_gpu_env={"TF_FORCE_GPU_ALLOW_GROWTH": "true"},
    strip="tensor[fb]*",  # also matches TensorBoard, and saves 170 MB
    xla=_xla,
    one_build_per_release=True,
)
