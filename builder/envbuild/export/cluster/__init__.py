"""Jobs for Slurm and Kubernetes, and the checks run in one."""
