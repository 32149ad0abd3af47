"""Describing an image's layers, building them, and storing images in container registries."""
