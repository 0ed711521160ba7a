"""`audit_kb`, `send_digest` and `accept_backlog`. A command parses its arguments and calls one function."""
