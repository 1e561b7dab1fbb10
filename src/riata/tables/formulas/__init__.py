"""Formulas, through formulaic."""
