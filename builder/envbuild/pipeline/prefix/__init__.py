"""`make --prefix`, which installs a lock into a directory without a container engine."""
