"""The location of PyTorch's native code, which links directly to every CUDA library that it uses."""

from ...scripts.layouts import Layout

LAYOUT = Layout(
    package="torch",
    files=(
        # The name of the library with PyTorch's GPU kernels differs between releases.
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
