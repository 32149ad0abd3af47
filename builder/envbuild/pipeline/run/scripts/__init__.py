"""Scripts that run inside the image. They use only the standard library of Python 3.6."""
