"""`make tf==2.9 --gpu`, for real."""

import json

import pytest
from containers import run_in

from envbuild.runtime import hardware

pytestmark = [pytest.mark.engine, pytest.mark.network]

REQUEST = ("tf==2.9", "--gpu", "--card", "any")
FIT_AND_SAVE = """
import numpy, tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Conv2D(2, 3), tf.keras.layers.Flatten(), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
x = numpy.ones((8, 6, 6, 1))
model.fit(x, numpy.ones(8), verbose=0)
for path in "model.h5", "model":
    model.save(path)
    print(numpy.allclose(tf.keras.models.load_model(path)(x), model(x)))
"""
RNN_XLA_AND_PROFILE = """
import glob, tensorflow as tf
with tf.profiler.experimental.Profile("logs"):
    print(tf.keras.layers.LSTM(3)(tf.ones((1, 2, 2))).shape[1])
    print(tf.function(lambda x: x * x, jit_compile=True)(tf.constant(2.0)).numpy())
print(bool(glob.glob("logs/plugins/profile/*/*.xplane.pb")))
"""


def test_it_builds_and_trains(tf29_gpu):
    if not tf29_gpu.result:
        pytest.skip("ENVBUILD_TEST_IMAGE took the place of the build")
    made = tf29_gpu.result.json
    assert (made["image"], made["source"], made["name"]) == (tf29_gpu.image, "built", "tf2.9.3-cuda11.2-py3.10")
    statuses = {check["name"]: check["status"] for check in made["checks"]}
    assert (made["level"], statuses.pop("gpu")) in [("gpu", "passed"), ("gpu-ready", "skipped")]
    assert set(statuses.values()) == {"passed"}
    assert {"versions", "tensorflow.train-cpu", "tensorflow.libraries", "tensorflow.ptxas"} <= set(statuses)


def test_any_user_can_fit_and_save(tf29_gpu):
    assert run_in(tf29_gpu.image, f"python -c '{FIT_AND_SAVE}'", "--user", "4321:4321").split()[-2:] == ["True", "True"]


def test_rnns_xla_and_the_profiler_work_in_the_stripped_libraries(tf29_gpu):
    assert run_in(tf29_gpu.image, f"python -c '{RNN_XLA_AND_PROFILE}' 2> /dev/null").split() == ["3", "4.0", "True"]


def test_the_image_is_a_working_system(tf29_gpu):
    script = """
    pip check; apt-get check; test -z "$(dpkg --audit)"; grep -q bookworm-security /etc/apt/sources.list
    python -c 'import ssl; assert ssl.create_default_context().get_ca_certs()'
    test -s /etc/ssl/certs/ca-certificates.crt
    env -u LD_LIBRARY_PATH python -c 'import ctypes; print(ctypes.CDLL("libcudnn.so.8").cudnnGetVersion())'
    """
    assert run_in(tf29_gpu.image, script).endswith("8100")


def test_it_tells_nvidias_toolkit_and_people_what_it_is(tf29_gpu, engine):
    config = engine.inspect_image(tf29_gpu.image)["Config"]
    assert {"NVIDIA_REQUIRE_CUDA=cuda>=11.0", "NVIDIA_DRIVER_CAPABILITIES=compute,utility"} <= set(config["Env"])
    assert config["Labels"]["org.opencontainers.image.version"] == "tf2.9.3-cuda11.2-py3.10"
    lock = json.loads(run_in(tf29_gpu.image, "cat /etc/envbuild/envbuild.lock"))
    assert {file["name"]: file["version"] for file in lock["layers"]["framework"]}["numpy"] == "1.24.2"


def test_asking_again_needs_no_source_and_builds_nothing(tf29_gpu, envbuild, engine, new_tag, nowhere, tmp_path):
    result = envbuild(
        "make", *REQUEST, "--no-verify", "--tag", tag := new_tag(), env=nowhere | {"ENVBUILD_CACHE": tmp_path}
    )
    assert "already here" in result.stdout
    assert "unverified" in result.stdout
    assert "docker run --rm -it --gpus all" in result.stdout
    assert engine.inspect_image(tag)["Id"] == engine.inspect_image(tf29_gpu.image)["Id"]


@pytest.mark.skipif(bool(hardware.detect().gpus), reason="this machine has a GPU")
def test_require_gpu_fails_without_one_and_withholds_the_tag(tf29_gpu, envbuild, engine, new_tag):
    result = envbuild("make", *REQUEST, "--require-gpu", "--tag", tag := new_tag(), "--json")
    engine.remove_image(result.json["image"])
    assert (result.returncode, result.json["level"]) == (5, "failed")
    assert [check["name"] for check in result.json["checks"] if check["status"] == "failed"] == ["gpu"]
    assert engine.images(tag) == []
