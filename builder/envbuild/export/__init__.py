"""Using an image outside envbuild: Compose, devcontainers, Apptainer, Slurm and Kubernetes."""
