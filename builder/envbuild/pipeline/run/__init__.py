"""`envbuild run`: starting a command, a shell or JupyterLab in an image, with the project mounted."""
