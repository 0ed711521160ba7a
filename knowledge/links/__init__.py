"""Says what a link points at, and suggests a fix for one that is broken. It takes plain values."""
