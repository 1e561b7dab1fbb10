"""Posing a problem to the engine, and reading its answer back."""
