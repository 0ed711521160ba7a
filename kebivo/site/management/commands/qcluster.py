from django_q.management.commands import qcluster

from kebivo.core.management.base import KebivoCommand


class Command(KebivoCommand, qcluster.Command):
    help = "Runs a worker alone. Like `serve`, it refuses a secret key that isn't the database's."
