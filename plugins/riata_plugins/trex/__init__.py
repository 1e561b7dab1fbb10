"""The T-Rex selector (Machkour, Muma and Palomar, Signal Processing 231, 2025).

``selection`` runs it from top to bottom. K ``experiments`` each follow a path of ``segments``
over the real columns and their own ``dummies``, and ``calibration`` counts their votes. Where the
winners have correlated rivals, ``signals`` turns them into sets, from the ``posterior``.
"""
