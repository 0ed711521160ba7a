"""Where a knowledge base's files come from. Only a source touches them."""
