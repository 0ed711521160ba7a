from argparse import ArgumentParser
from typing import Any

from django.db import connections

from kebivo.core.jobs.heartbeat import cluster_names
from kebivo.core.management.base import KebivoCommand
from kebivo.site.server.data_lock import running
from kebivo.site.server.supervisor import supervise
from kebivo.site.server.workers import cluster_workers


class Command(KebivoCommand):
    help = "Runs the background work without the web server, until Ctrl-C or SIGTERM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-n", "--name", action="append", choices=cluster_names(), help="only this cluster")

    def handle(self, *, name: list[str] | None, **options: Any) -> None:
        connections.close_all()
        with running():
            supervise(cluster_workers(name or cluster_names()))
