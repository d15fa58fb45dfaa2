"""The solver's parts for the linear kernel, where w is an explicit vector and K = XXᵀ is never formed."""
