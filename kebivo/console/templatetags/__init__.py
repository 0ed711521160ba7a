"""The `console` tag library: badges, links and JSON as readable text."""
