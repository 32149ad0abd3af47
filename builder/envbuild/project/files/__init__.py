"""A user's directory: which of its files a build or an image gets, and what git says of them."""
