"""`make --prefix`: a lock installed into a directory, with no engine."""
