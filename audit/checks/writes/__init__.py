"""Every change to a knowledge base, and whether anyone is known to have made it."""
