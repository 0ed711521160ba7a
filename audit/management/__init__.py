"""This app's commands, and their base class."""
