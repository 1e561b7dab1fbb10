"""A search among the local minima of a loss that is concave in the squared residuals.

Trimmed, S and bounded losses all are. Their tangent in r² lies above them, so any descent on that
weighted sum of squares descends on the loss. A loss opts in by calling ``searched_path`` from its
``path``. It compiles only for those that do.
"""
