"""glmnet: elastic-net paths of generalised linear models."""
