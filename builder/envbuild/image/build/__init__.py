"""From a lock to an image, or to a directory that `docker build` builds."""
