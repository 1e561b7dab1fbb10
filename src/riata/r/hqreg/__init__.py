"""hqreg: Huber and quantile paths."""
