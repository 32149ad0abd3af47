"""Working in an image: `run`, JupyterLab and `export`."""
