"""Readers for dependency files, envbuild.yaml and images.yaml. They never run code or use the network."""
