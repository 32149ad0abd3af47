"""Runs the test network once in ONNX Runtime, and computes the expected outputs with NumPy."""

import json
import os
import tempfile
from typing import Any, Dict, List, Tuple

import numpy
import onnxruntime

from ...scripts import arrays, problem
from .graph import Graph

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def describe() -> Dict[str, Any]:
    return {"version": onnxruntime.__version__, "cuda_build": CUDA in onnxruntime.get_available_providers()}


def model() -> bytes:
    *kernels, dense = problem.channels_first()[2]
    graph = Graph()
    for kernel in kernels:
        graph.add("Conv", kernel)
        graph.add("Tanh")
    graph.add("Flatten")
    graph.add("MatMul", dense)
    return graph.model()


def compute(gpu: bool) -> Tuple[str, List[float], List[float]]:
    options = onnxruntime.SessionOptions()
    with tempfile.TemporaryDirectory() as directory:
        if gpu:
            # This setting exists since 1.16. In every release, the profiler records where each operator really ran.
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
            options.enable_profiling, options.profile_file_prefix = True, os.path.join(directory, "profile")
        session = onnxruntime.InferenceSession(model(), options, providers=[CUDA if gpu else CPU])
        session.disable_fallback()
        [outputs] = session.run(None, {"x": problem.channels_first()[0]})
        providers = _providers_in(session.end_profiling()) if gpu else session.get_providers()
    expected = arrays.activations(numpy, problem.data()[0], problem.weights())[-1]
    return " ".join(providers), outputs.ravel().tolist(), expected.ravel().tolist()


def _providers_in(profile: str) -> List[str]:
    with open(profile) as file:
        return sorted({event["args"]["provider"] for event in json.load(file) if "provider" in event.get("args", {})})
