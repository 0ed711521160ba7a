"""Past questions and conversations, uploaded in the console.

Nothing is imported until an administrator has confirmed its preview, and the preview and the import read the file with
the same code. An import adds nothing twice, so one that was cut off is simply run again. The file goes when it ends.
"""
