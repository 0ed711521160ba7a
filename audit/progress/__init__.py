"""What the Progress page says of the answer rate: the part that is chosen, its weeks, and whether it has changed.

A difference is called a change only when chance would hardly give it. A week without questions is unknown, not zero.
"""
