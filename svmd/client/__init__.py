"""`svmd.Client`: the service's routes as Python methods. Nothing here loads the service itself."""
