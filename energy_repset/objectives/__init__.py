"""Score components: judge a finished result."""
