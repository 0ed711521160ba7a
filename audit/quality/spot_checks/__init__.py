"""A weekly random sample of each team's questions, for its owners to mark, and the true answer rate from their marks.

Each of a team's questions of one week has the same chance, whatever Kebivo made of it and whenever it arrived. Nothing
that a person does changes which are picked. Only the picked ones have their words copied, masked.
"""
