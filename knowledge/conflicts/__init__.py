"""Finds live notes that disagree. Each note is reduced to statements once, and only alike subjects are compared."""
