"""Images in a registry: finding, pulling and publishing them."""
