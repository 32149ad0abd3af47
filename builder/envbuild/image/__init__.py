"""Images: their layers and Dockerfile, building them, and container registries."""
