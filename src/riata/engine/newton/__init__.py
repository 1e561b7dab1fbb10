"""Active-set Newton, and the ways to solve its linear systems."""
