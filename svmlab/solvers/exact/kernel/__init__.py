"""The solver's parts for other kernels, where w exists only as Σβᵢφ(xᵢ) and everything is computed from K."""
