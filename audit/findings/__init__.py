"""Follows each fault from night to night: new, still open, fixed, no longer checked, or muted as noise."""
