"""Building a lock's image, or writing a directory from which `docker build` builds it."""
