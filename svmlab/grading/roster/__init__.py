"""The people in a class: their records, lookups by identifier or name, and updates from a class list."""
