"""Finding plugins, and their components by name."""
