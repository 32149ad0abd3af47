"""The container engine that runs images, and the GPUs of this machine."""
