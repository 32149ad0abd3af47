"""From a lock to an image, or to a folder that `docker build` builds."""
