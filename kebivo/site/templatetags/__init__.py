"""Template tags that need every app."""
