"""Asks for the CUDA provider where there is no GPU. One that is sound gets as far as asking the driver for a card."""

import re

import onnxruntime

from .compute import CUDA, model

_NO_CARD = re.compile(r"CUDA failure \d+: [^;]*")


def probe(capability: str) -> str:
    # InferenceSession would catch the error, print it, and go on with the CPU.
    session = onnxruntime.capi._pybind_state.InferenceSession(onnxruntime.SessionOptions(), model(), False, False)
    try:
        session.initialize_session([CUDA], [{}], set())
    except RuntimeError as error:
        answer = _NO_CARD.search(str(error))
        if not answer:
            raise
        return f"{CUDA} loads, and stops only for want of a card ({answer.group().strip()})"
    raise RuntimeError(f"{CUDA} does not load, so models would run on the CPU with only a warning")
