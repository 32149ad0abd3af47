"""Reading a log: its text, the phrases in it, and what they say about the machine."""
