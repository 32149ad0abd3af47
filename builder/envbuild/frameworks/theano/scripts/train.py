"""Trains the test network with Theano 0.8 or later. The caller selects the device through THEANO_FLAGS."""

import importlib
from typing import Any, Callable, Dict

import theano
import theano.tensor as tensor

from ...scripts import problem


def describe() -> Dict[str, Any]:
    if not theano.config.cxx:
        raise RuntimeError("g++ not detected! Theano needs a C++ compiler at run time")
    facts = {"version": theano.__version__.partition(".dev")[0]}
    if theano.__version__.startswith("0.8"):
        compiler = importlib.import_module("theano.sandbox.cuda.nvcc_compiler")
        return dict(facts, cuda_build=compiler.is_nvcc_available())
    dnn = importlib.import_module("theano.gpuarray.dnn")
    if not dnn.pygpu:
        return dict(facts, cuda_build=False)
    # Theano's own test that a program compiles and links against cuDNN, which needs no GPU.
    links, problem_text = dnn._dnn_check_compile()
    return dict(facts, cuda_build=True, links_cudnn=bool(links), cudnn_problem=problem_text)


def convolution_device(function: Any) -> str:
    """Return the device on which a compiled Theano function runs its convolutions.

    Theano silently moves operations to the CPU, so only the compiled graph shows the real device.
    """
    operations = [type(node.op).__name__ for node in function.maker.fgraph.toposort()]
    convolutions = [name for name in operations if "Conv" in name or "Corr" in name]
    return str(theano.config.device) if convolutions and all(n.startswith("Gpu") for n in convolutions) else "cpu"


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    images, targets, (*kernels, dense) = problem.channels_first()
    # Theano flips its kernels, so flip them first. Turning that off would make 0.8 need a BLAS library.
    weights = [theano.shared(weight.copy()) for weight in [*(kernel[:, :, ::-1, ::-1] for kernel in kernels), dense]]
    hidden = fed = tensor.ftensor4()
    for kernel in weights[:2]:
        hidden = tensor.tanh(tensor.nnet.conv2d(hidden, kernel))
    loss = tensor.sqr(tensor.dot(hidden.flatten(2), weights[2]) - targets).mean()
    updates = [(w, (w - problem.RATE * g).astype("float32")) for w, g in zip(weights, tensor.grad(loss, weights))]
    step = theano.function([fed], loss, updates=updates)
    for _ in range(problem.STEPS):
        record(step(images))
    return convolution_device(step)
