"""Who may call what: keys, host names and origins."""
