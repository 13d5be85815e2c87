"""Programs that write parts of the manual. They are not installed with svmd."""
