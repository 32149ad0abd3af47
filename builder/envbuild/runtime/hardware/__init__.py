"""Detecting this machine's GPUs and NVIDIA driver."""

from envbuild.runtime.hardware.bus import has_card, nvidia_devices
from envbuild.runtime.hardware.nvidia_smi import detect

__all__ = ["detect", "has_card", "nvidia_devices"]
