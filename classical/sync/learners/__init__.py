"""Abouheaf and Gueaieb's Algorithms 1 and 2, repaired and as printed. They never import the model."""
