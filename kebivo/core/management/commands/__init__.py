"""`create_token`. A command parses its arguments and calls one function."""
