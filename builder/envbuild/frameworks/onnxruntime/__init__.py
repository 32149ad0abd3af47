"""The profile of ONNX Runtime, which falls back to the CPU if its separate CUDA provider library does not load."""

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
    without_cuda="has no CUDAExecutionProvider (the CPU package was installed instead of, or over, onnxruntime-gpu)",
)
