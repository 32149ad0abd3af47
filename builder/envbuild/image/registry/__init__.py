"""A client for container registries, which speaks the OCI distribution API."""
