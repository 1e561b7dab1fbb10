"""Everything that touches numba's machinery."""
