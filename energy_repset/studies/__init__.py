"""Jobs that run many workflows."""
