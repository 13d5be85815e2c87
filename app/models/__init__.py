"""Stored models: their format, names and versions, and the cache of loaded ones."""
