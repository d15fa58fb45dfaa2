"""Work that came in an LMS's zip: its stored versions, what the LMS's exports say of it, and whose it is."""
