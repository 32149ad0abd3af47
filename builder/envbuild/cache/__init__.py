"""The cache: downloads, image layers and records that are kept on this machine, named by their hashes."""
