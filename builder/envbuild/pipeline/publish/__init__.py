"""Finding, pulling and publishing images in a container registry."""
