"""Running a user's own call in R."""
