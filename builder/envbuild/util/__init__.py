"""General helpers that know nothing about frameworks, locks or images."""
