"""One function for each command. These join reading, methods and results, and are the Python API."""
