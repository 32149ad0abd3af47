"""This machine's cards and driver."""

from builder.hardware.bus import has_card, nvidia_devices
from builder.hardware.nvidia_smi import detect

__all__ = ["detect", "has_card", "nvidia_devices"]
