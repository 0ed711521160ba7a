"""A brief says what to write and where, for one gap or several. It quotes only what its reader may see.

A draft states nothing that a note doesn't: whatever else the judge writes becomes a blank. No note is ever edited.
"""
