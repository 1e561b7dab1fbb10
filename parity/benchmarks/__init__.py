"""Each part here times riata in ``run(options)``, which yields rows, cells and notes."""
