"""Trains the test network with TensorFlow 1.0 or later.

Soft placement is turned off, so an operation that cannot run on the chosen device raises an error.
"""

from typing import Any, Callable, Dict, List

import tensorflow as tf

from ...scripts import problem


def describe() -> Dict[str, Any]:
    return {"version": tf.__version__, "cuda_build": bool(tf.test.is_built_with_cuda())}


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    run = _in_session if tf.__version__.startswith("1.") else _eagerly
    return run("/gpu:0" if gpu else "/cpu:0", record)


def convolution_device(session: Any, fetch: Any, feed: Dict[Any, Any]) -> str:
    """Evaluate `fetch` in a session, and return the devices on which its convolutions really ran."""
    v1 = getattr(tf.compat, "v1", tf)
    metadata = v1.RunMetadata()
    session.run(fetch, feed, options=v1.RunOptions(output_partition_graphs=True), run_metadata=metadata)
    return " ".join({node.device for graph in metadata.partition_graphs for node in graph.node if "Conv2D" in node.op})


def _loss(images: Any, targets: Any, weights: List[Any]) -> Any:
    for kernel in weights[:2]:
        images = tf.tanh(tf.nn.conv2d(images, kernel, [1, 1, 1, 1], "VALID"))
    error = tf.matmul(tf.reshape(images, [problem.BATCH, problem.FEATURES]), weights[2]) - targets
    return tf.nn.l2_loss(error) * (2 / targets.size)


def _in_session(device: str, record: Callable[[Any], None]) -> str:
    images, targets = problem.data()
    with tf.Graph().as_default(), tf.device(device):
        fed = tf.placeholder(tf.float32, images.shape)
        loss = _loss(fed, targets, [tf.Variable(weight) for weight in problem.weights()])
        with tf.control_dependencies([loss]):
            step = tf.train.GradientDescentOptimizer(problem.RATE).minimize(loss)
        config = tf.ConfigProto(allow_soft_placement=False)
        config.gpu_options.allow_growth = True
        with tf.Session(config=config) as session:
            session.run(tf.global_variables_initializer())
            for _ in range(problem.STEPS):
                record(session.run([loss, step], {fed: images})[0])
            return convolution_device(session, loss, {fed: images})


def _eagerly(device: str, record: Callable[[Any], None]) -> str:
    images, targets = problem.data()
    soft = tf.config.get_soft_device_placement()
    tf.config.set_soft_device_placement(False)
    with tf.device(device):
        weights = [tf.Variable(weight) for weight in problem.weights()]
        for _ in range(problem.STEPS):
            with tf.GradientTape() as tape:
                loss = _loss(tf.constant(images), targets, weights)
            gradients = tape.gradient(loss, weights)
            for weight, gradient in zip(weights, gradients):
                weight.assign_sub(problem.RATE * gradient)
            record(loss.numpy())
    # Restore the setting for Keras, which may train next and has input operations that exist only for the CPU.
    tf.config.set_soft_device_placement(soft)
    return str(gradients[0].device)
