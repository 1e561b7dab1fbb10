"""X as the solvers read it."""
