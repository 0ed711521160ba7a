"""Backups that restore into either kind of database.

A backup shows one moment, and a restore is all or nothing.
"""
