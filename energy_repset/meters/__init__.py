"""From meter readings to one profile per meter."""
