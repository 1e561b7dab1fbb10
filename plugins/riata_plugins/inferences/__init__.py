"""Ways to get intervals and p-values for a fit."""
