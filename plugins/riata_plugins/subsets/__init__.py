"""Best subsets of columns and clean sets of rows, from which the default method is made."""
