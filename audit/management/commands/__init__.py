"""`audit_kb` and `send_digest`. A command parses its arguments and calls one function."""
