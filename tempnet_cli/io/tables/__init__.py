"""Format detection, and one table class per format."""
