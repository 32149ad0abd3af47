"""ONNX Runtime. Its CUDA code is a library of its own, and where that does not load it goes on with the CPU."""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="onnxruntime",
    title="ONNX Runtime",
    module="onnxruntime",
    precedence=10,
    is_secondary=True,
    distributions=("onnxruntime", "onnxruntime-gpu"),
    other_builds=("onnxruntime-openvino", "onnxruntime-directml", "onnxruntime-training"),
    trains=False,
    probe=lambda release: "provider",
    timed="inference",
    without_cuda="has no CUDAExecutionProvider: it is the CPU package, or that was installed over onnxruntime-gpu",
)
