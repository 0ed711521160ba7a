from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connections

from kebivo import environment
from kebivo.api.mcp_config import mcp_client_config
from kebivo.core.jobs.heartbeat import cluster_names
from kebivo.core.management.base import KebivoCommand
from kebivo.lib.errors import Refusal
from kebivo.site import first_run
from kebivo.site.server.address import EVERY_INTERFACE, listen, publish_address
from kebivo.site.server.data_lock import running
from kebivo.site.server.supervisor import Child, supervise
from kebivo.site.server.workers import cluster_workers


class Command(KebivoCommand):
    help = "Migrates the database, then runs the web server and the worker until Ctrl-C or SIGTERM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--workers", type=int, default=1, help="how many web processes to run (default: 1)")
        parser.add_argument("--no-worker", action="store_true", help="leave background work to another host")
        parser.add_argument("--demo", action="store_true", help="load example data first")

    def handle(self, *, host: str, port: int, workers: int, no_worker: bool, demo: bool, **options: Any) -> None:
        if workers < 1:
            raise Refusal("--workers must be 1 or more.")
        with running(), listen(host, port) as listener:
            shared = {"KEBIVO_BASE_URL": publish_address(host, listener.getsockname()[1])}
            if demo:
                from kebivo.site.demo.loading import load_demo

                load_demo()
            self.greet(host)
            connections.close_all()
            web = ["web", str(listener.fileno())]
            children = [Child("web server", web, shared, (listener.fileno(),)) for _ in range(workers)]
            supervise(children + cluster_workers([] if no_worker else cluster_names()))

    def greet(self, host: str) -> None:
        say = self.stdout.write
        say(f"Kebivo is at {settings.BASE_URL}/ with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        if host in EVERY_INTERFACE and not environment.text("KEBIVO_BASE_URL"):
            say("Other machines are refused until KEBIVO_BASE_URL is the address that they use.")
        first_token = first_run.offer_first_token()
        if code := first_run.offer_welcome_code():
            say(f"\nCreate the administrator with this link, which works once:\n\n  {settings.BASE_URL}/welcome/{code}")
        if first_token:
            project, secret = first_token
            say(f"\nAgents report gaps in the project '{project}' with this token, shown only now:\n\n  {secret}")
            say(f"\nMCP client config:\n\n{mcp_client_config(secret)}")
        self.stdout.flush()
