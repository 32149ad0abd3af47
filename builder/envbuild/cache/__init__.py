"""The store: downloads, layers and reports, kept on this machine by their hashes."""
