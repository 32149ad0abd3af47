"""Where images run: the container engine, and the GPUs of this machine."""
