"""Serializes a small model in the ONNX protobuf format, because ONNX Runtime does not depend on the onnx package."""

from typing import Any, List, Sequence, Union

_FLOAT, _INTS = 1, 7
_IR_VERSION, _OPSET = 6, 11  # every ONNX Runtime release that envbuild supports can read these


class Graph:
    """An ONNX graph in which each operator takes the output of the previous one, starting from the input `x`."""

    def __init__(self) -> None:
        self._parts: List[bytes] = []
        self._last = "x"

    def add(self, operator: str, *weights: Any, **attributes: Sequence[int]) -> None:
        output = f"value{len(self._parts)}"
        names = [f"{output}_{index}" for index in range(len(weights))]
        for name, weight in zip(names, weights):
            tensor = _repeated(1, weight.shape) + _field(2, _FLOAT) + _field(8, name) + _field(9, weight.tobytes())
            self._parts.append(_field(5, tensor))
        node = _repeated(1, [self._last, *names]) + _field(2, output) + _field(3, output) + _field(4, operator)
        for name, values in attributes.items():
            node += _field(5, _field(1, name) + _repeated(8, values) + _field(20, _INTS))
        self._parts.append(_field(1, node))
        self._last = output

    def model(self) -> bytes:
        tensor = _field(2, _field(1, _field(1, _FLOAT)))
        ends = _field(11, _field(1, "x") + tensor) + _field(12, _field(1, self._last) + tensor)
        graph = b"".join(self._parts) + _field(2, "envbuild") + ends
        return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, _field(2, _OPSET))


def _repeated(number: int, values: Sequence[Any]) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _field(number: int, value: Union[int, str, bytes]) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
