"""Saved policies."""
