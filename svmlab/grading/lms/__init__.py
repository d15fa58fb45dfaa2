"""The files that learning management systems export and import. Nothing here reads or changes a course."""
