"""Locking, building and publishing a list of images on one machine or in CI, and keeping the matrix up to date."""
