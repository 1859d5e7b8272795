"""One module for each suite of `qagents bench`. Names that start with _ are their helpers."""
