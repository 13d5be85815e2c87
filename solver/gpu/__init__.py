"""Kernel products on a GPU. Only `device.py` knows CuPy; the rest is written against the array API."""
