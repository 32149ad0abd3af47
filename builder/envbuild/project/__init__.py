"""A user's project: its files, its dependency files and its commands. Nothing here runs them or uses the network."""
