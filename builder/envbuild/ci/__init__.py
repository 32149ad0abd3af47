"""Locking, building and publishing a list of images, on one machine or in a CI pipeline."""
