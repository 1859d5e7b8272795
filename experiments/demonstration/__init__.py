"""The command `demo`: a first look at the other commands."""
