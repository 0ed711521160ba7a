"""`import_reports` and `export_reports`. A command parses its arguments and calls one function."""
