"""What keeps this machine from running a GPU image. `gather` records its state; `judge` reads only that record."""
