"""Tests ONNX Runtime's CUDA provider without a GPU. A working provider loads, then fails when it asks for a GPU."""

import re

import onnxruntime

from .compute import CUDA, model

_NO_GPU = re.compile(r"CUDA failure \d+: [^;]*")


def probe(capability: str) -> str:
    # InferenceSession would catch the error, print it, and fall back to the CPU.
    session = onnxruntime.capi._pybind_state.InferenceSession(onnxruntime.SessionOptions(), model(), False, False)
    try:
        session.initialize_session([CUDA], [{}], set())
    except RuntimeError as error:
        match = _NO_GPU.search(str(error))
        if not match:
            raise
        return f"{CUDA} loads, and stops only because there is no GPU ({match.group().strip()})"
    raise RuntimeError(f"{CUDA} does not load, so models would run on the CPU with only a warning")
