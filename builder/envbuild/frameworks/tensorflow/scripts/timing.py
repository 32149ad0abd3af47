"""The benchmark models in TensorFlow's graph and session API, which exists in every release since 1.0."""

import re
from typing import Any, List, Optional

import tensorflow
from tensorflow.python.client import device_lib

from ...scripts.networks import RATE, Network, Step

tf = getattr(tensorflow.compat, "v1", tensorflow)


def open_device() -> Optional[str]:
    for device in device_lib.list_local_devices():
        if device.device_type == "GPU":
            name = re.search(r"name: ([^,]+)", device.physical_device_desc)
            return name.group(1) if name else "GPU"
    return None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    graph = tf.Graph()
    with graph.as_default():
        inputs = x = tf.placeholder("float32", (None, *network.input))
        labels = tf.placeholder("float32", (None, network.widths[-1]))
        for kernel in kernels:
            x = tf.nn.relu(tf.nn.conv2d(x, tf.Variable(kernel), [1, 1, 1, 1], "VALID"))
            x = tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
        x = tf.reshape(x, (-1, matrices[0].shape[0]))
        for matrix in matrices[:-1]:
            x = tf.nn.relu(tf.matmul(x, tf.Variable(matrix)))
        scores = tf.nn.log_softmax(tf.matmul(x, tf.Variable(matrices[-1])))
        loss = -tf.reduce_mean(tf.reduce_sum(labels * scores, 1))
        update = tf.train.GradientDescentOptimizer(RATE).minimize(loss)
        session = tf.Session(graph=graph)
        session.run(tf.global_variables_initializer())
    return lambda batch, targets: float(session.run([loss, update], {inputs: batch, labels: targets})[0])
