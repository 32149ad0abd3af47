"""`make --prefix`: a lock installed into a folder, with no engine."""
