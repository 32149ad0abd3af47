"""A TensorFlow op, compiled as TensorFlow's guide does it: nvcc for the kernel, then g++."""

import os
import subprocess

import tensorflow as tf
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildOp(build_ext):
    def build_extension(self, extension):
        targets = [word.partition("-")[0] for word in os.environ["CUDAARCHS"].split(";")]
        flags = [f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets]
        subprocess.run(["nvcc", "-c", "kernel.cu", "-Xcompiler", "-fPIC", *flags], check=True)
        super().build_extension(extension)


op = Extension(
    "twice_op._op",
    ["op.cc"],
    extra_objects=["kernel.o"],
    extra_compile_args=tf.sysconfig.get_compile_flags(),
    extra_link_args=[*tf.sysconfig.get_link_flags(), f"-L{os.environ['CUDA_HOME']}/lib64", "-lcudart"],
)
setup(name="twice-op", version="1.0", packages=["twice_op"], ext_modules=[op], cmdclass={"build_ext": BuildOp})
