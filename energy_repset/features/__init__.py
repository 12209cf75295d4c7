"""Feature engineers: describe each item as a row of numbers."""
