"""A model loaded for diagnostics. Everything comes from what training stored; nothing is refitted."""
