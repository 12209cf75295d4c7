"""Search algorithms: choose the representatives."""
