"""Shows a note as a page. No Django.

Anyone may have written the note, so the page runs none of its scripts, and loads nothing that it names.
"""
