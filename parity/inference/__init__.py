"""How well ``Fit.infer`` covers: ``python -m parity.inference``."""
