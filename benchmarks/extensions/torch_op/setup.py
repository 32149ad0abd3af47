import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# As so many do, it builds its kernels only where it sees a card.
extensions = [CUDAExtension("scale_op._C", ["csrc/scale.cpp", "csrc/kernel.cu"])] if torch.cuda.is_available() else []
setup(
    name="scale-op",
    version="1.0",
    packages=["scale_op"],
    package_dir={"": "src"},
    ext_modules=extensions,
    cmdclass={"build_ext": BuildExtension},
)
