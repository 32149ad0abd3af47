"""Finds out why training is not faster on the GPU. `measure` collects the figures, and `verdict` interprets them."""
