"""Exporting a stored model as a file, and importing one."""
