"""Scripts that `bench` runs inside the image or environment that it measures.

They run on Python 3.6 or later, with only the standard library and the framework that is timed. They report
measurements and draw no conclusions. They may import other scripts by relative imports, but nothing else from envbuild.
"""
