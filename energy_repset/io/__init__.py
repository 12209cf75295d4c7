"""Reading users' files, and saving and loading workflows and results."""
