"""A reader for each format. `files.read_file` chooses among them."""
