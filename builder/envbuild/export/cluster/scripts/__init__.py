"""Scripts that run on a cluster node. They support Python 3.6, and import nothing from envbuild."""
