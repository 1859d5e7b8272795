"""The rule `auto`, which is our own addition. Start with `planner`."""
