"""robustHD: sparse least trimmed squares."""
