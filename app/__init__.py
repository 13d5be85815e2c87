"""The HTTP service. Internal: users import only `svmd`."""
