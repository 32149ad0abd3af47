"""Access to package servers: their URLs, the user's network settings, and downloads."""
