"""The distribution API of a container registry."""
