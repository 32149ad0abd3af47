"""Checking and refreshing the matrix, comparing images, and freeing disk space."""
