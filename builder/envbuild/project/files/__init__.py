"""Selects which of a project's files go into a package build or an image, and asks git about them."""
