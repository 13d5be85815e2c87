"""How a stored model does on labelled rows."""
