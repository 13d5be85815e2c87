"""Programs for developing svmd and writing its manual. They are not installed with it."""
