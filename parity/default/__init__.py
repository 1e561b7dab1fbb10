"""The default methods against their targets: ``python -m parity.default``."""
