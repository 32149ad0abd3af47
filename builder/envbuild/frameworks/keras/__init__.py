"""The profile of Keras, a front end that runs on top of another framework."""

from envbuild.frameworks import MajorMinor, Profile


def _backend_of(release: MajorMinor, configured: str | None) -> str:
    if (2, 4) <= release < (3,):  # these releases only implement tf.keras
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
