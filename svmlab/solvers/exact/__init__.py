"""The exact solver behind fit and c_path. docs/solver.md describes its steps and defines its terms."""
