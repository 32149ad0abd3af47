"""What runs on a cluster's node. It keeps to Python 3.6, and imports nothing of envbuild's."""
