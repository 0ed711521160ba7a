"""The gaps inbox, a gap's page, its charts and the routing rules."""
