"""Keras, a front end."""

from envbuild.frameworks import Profile, Release


def _backend_of(release: Release, configured: str | None) -> str:
    if (2, 4) <= release < (3,):  # only what stands behind tf.keras
        return "tensorflow"
    return configured or ("theano" if release == (1, 0) else "tensorflow")


PROFILE = Profile(
    name="keras",
    title="Keras",
    module="keras",
    precedence=4,
    distributions=("keras",),
    backend_variable="KERAS_BACKEND",
    backend_of=_backend_of,
)
