"""Coordinate descent, for large models of sparse or weakly correlated columns."""
