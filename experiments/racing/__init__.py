"""The command `race`: two trained predators chase one prey."""
