"""Models that travel: exporting a stored model as a file, and importing one."""
