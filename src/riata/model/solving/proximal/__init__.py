"""The Python side of the proximal solver."""
