"""A fitted model: its predictions, summary, outliers, plots and file."""
