"""Follows each fault from night to night: new, still open, fixed, or muted as noise."""
