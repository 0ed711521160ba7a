"""The commands that run, set up, back up and erase. A command parses its arguments and calls one function."""
