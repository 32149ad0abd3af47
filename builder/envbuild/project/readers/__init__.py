"""Reading what a project already says: its dependency files, and envbuild.yaml. No network, and none of its code."""
