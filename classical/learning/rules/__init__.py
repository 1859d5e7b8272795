"""The learning rules, one module for each."""
