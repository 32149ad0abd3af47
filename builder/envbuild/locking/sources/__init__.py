"""Package sources: where they are for this user, and downloading from them."""
