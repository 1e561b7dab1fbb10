"""The simplex method, for problems that are linear programmes."""
