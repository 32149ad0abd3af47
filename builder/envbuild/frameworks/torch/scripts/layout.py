"""The native code of PyTorch, which links every CUDA library that it uses."""

from ...scripts.layouts import Layout

LAYOUT = Layout(
    package="torch",
    files=(
        # The file with its own kernels has changed its name over the years.
        "torch/lib/libtorch_cuda_cu.so",
        "torch/lib/libtorch_cuda.so",
        "torch/lib/libcaffe2_gpu.so",
        "torch/lib/libtorch.so*",
        "torch/lib/libtorch_*.so",
        "torch/lib/libc10*.so",
        "torch/lib/libcaffe2_nvrtc.so",
        "torch/lib/libthnvrtc.so",
        "torch/_nvrtc*.so",
    ),
    finds_wheels=True,
)
