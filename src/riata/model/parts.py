"""The kinds of part that a method has. This module imports nothing, so ``--help`` can use it."""

PARTS = ("loss", "penalty", "weighting", "selector")
