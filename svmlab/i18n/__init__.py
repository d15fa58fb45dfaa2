"""Language selection, the message catalog, and normalization of Persian input."""
