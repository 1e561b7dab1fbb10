"""msaenet: multi-step adaptive fits."""
