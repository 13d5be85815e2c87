"""Kernel products on the workers of a Dask cluster. The methods stay on the client."""
