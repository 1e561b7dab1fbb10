"""The solver for penalties on blocks of coefficients, and for losses of any structure.

``walk`` goes along λ. At each it runs ``descent``, accelerated by ``anderson``, on a
``working_set``. Where that is slow, or the loss has corners, Newton's method takes over, on the
augmented Lagrangian of ``lagrangian``.
"""
