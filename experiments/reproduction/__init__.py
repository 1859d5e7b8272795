"""The command `reproduce`: every table and result figure of both papers, set beside what was published."""
