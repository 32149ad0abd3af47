"""Locks .deb packages from Debian's and NVIDIA's apt repositories, without running apt."""
