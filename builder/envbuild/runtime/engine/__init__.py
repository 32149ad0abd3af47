"""Docker and Podman, driven through Docker's API."""
