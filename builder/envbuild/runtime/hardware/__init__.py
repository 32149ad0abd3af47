"""Detecting this machine's GPUs and NVIDIA driver."""

from envbuild.runtime.hardware.bus import has_gpu, nvidia_devices
from envbuild.runtime.hardware.nvidia_smi import detect

__all__ = ["detect", "has_gpu", "nvidia_devices"]
