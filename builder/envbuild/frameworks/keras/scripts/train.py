"""Trains the test network with `Model.fit` in Keras 1, 2 or 3, on the back end that this process has already loaded."""

import importlib
import re
import sys
from typing import Any, Callable, Dict

from ...scripts import problem
from ...scripts.lookup import script_of


def _import_keras() -> Any:
    tf = sys.modules.get("tensorflow")
    try:
        module = importlib.import_module("keras")
    except ImportError as error:
        if tf and error.name == "keras":
            return tf.keras
        raise
    # From 2.4 to 2.15, the keras package is only the implementation of tf.keras.
    return tf.keras if tf and re.match(r"2\.([4-9]|1\d)\.", module.__version__) else module


keras = _import_keras()
_VERSION: str = getattr(keras, "__version__", None) or sys.modules["keras"].__version__


def describe() -> Dict[str, Any]:
    return {"version": _VERSION, "backend": keras.backend.backend() if hasattr(keras.backend, "backend") else None}


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    layers, is_keras_1 = keras.layers, _VERSION.startswith("1.")
    images, targets = problem.data()
    if is_keras_1 and keras.backend._BACKEND == "theano":
        images, order = problem.channels_first()[0], "th"
    else:
        order = "tf"
    hidden = inputs = layers.Input(shape=images.shape[1:])
    for _ in range(2):
        if is_keras_1:
            hidden = layers.Convolution2D(problem.FILTERS, 3, 3, activation="tanh", dim_ordering=order)(hidden)
        else:
            hidden = layers.Conv2D(problem.FILTERS, 3, activation="tanh", data_format="channels_last")(hidden)
    model = keras.models.Model(inputs, layers.Dense(problem.OUTPUTS)(layers.Flatten()(hidden)))
    model.set_weights(problem.weights([weight.shape for weight in model.get_weights()]))
    model.compile(optimizer="sgd", loss="mse")

    listener = keras.callbacks.Callback()
    listener.on_epoch_end = lambda epoch, logs: record(logs["loss"])
    model.fit(images, targets, problem.BATCH, problem.STEPS, verbose=0, callbacks=[listener], shuffle=False)
    return _device(model, images)


def _device(model: Any, images: Any) -> str:
    backend = describe()["backend"] or keras.backend._BACKEND
    trainer = script_of(backend, "train")
    if backend == "theano":
        return str(trainer.convolution_device(model.train_function.function))
    if backend == "tensorflow" and trainer.tf.__version__.startswith("1."):
        return str(trainer.convolution_device(keras.backend.get_session(), model.output, {model.input: images}))
    kernel = model.weights[0].value if int(_VERSION.partition(".")[0]) >= 3 else model.weights[0]
    return str(trainer.device_of(kernel) if backend == "jax" else kernel.device)
