"""What gaps, rejections and findings share: claiming, handing over, snoozing, ranking and undo.

Each change locks its item and commits with its line of history.
"""
