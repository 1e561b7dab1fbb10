"""Argument checks, atomic files and threads, for every other package."""
