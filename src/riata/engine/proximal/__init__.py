"""The solver for penalties on blocks of coefficients, and for losses of any structure.

``walk`` goes along λ. At each it runs ``descent``, accelerated by ``engine.anderson``, on a
``working_set``. Where that is slow, Newton steps help it (``active_set``). A loss with corners is
solved by the method of multipliers, on the augmented Lagrangian of ``lagrangian``.
"""
