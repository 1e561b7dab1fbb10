"""pense: elastic-net S-estimates."""
