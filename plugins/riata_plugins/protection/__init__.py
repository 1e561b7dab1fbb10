"""What the selectors that control the false discovery rate do to the data first.

T-Rex and knockoffs both compare the real columns with artificial ones. That is fair if the score
xᵀr of a null column has the law that independent normal noise r would give it. ``checks`` runs the
steps that make it so, and ``columns`` applies them to X without copying it.
"""
