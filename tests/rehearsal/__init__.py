"""A company's month, played against a real `kebivo serve` and scored. See docs/rehearsal.md.

It is a measuring instrument. Kebivo is told nothing of the plan, owners find their work only on its pages, and the
truth comes from the plan and the texts, by code that shares nothing with the product.
"""
