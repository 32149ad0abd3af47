"""Locks packages from conda-forge: Python, micromamba, and CUDA before version 12."""
