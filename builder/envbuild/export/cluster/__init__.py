"""Writes jobs for Slurm and Kubernetes, and verifies an environment inside such a job."""
