"""Gives an empty database its tables in one step.

Django takes the migrations one by one, and builds most models anew for each, which is ten times as slow. A test holds
the two results against each other, so a migration that does more to an empty database than change models fails there.
"""

from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def create_tables(targets: list[tuple[str, str]] | None = None) -> Apps:
    """As these migrations leave them, or as all do. It is all or nothing, and returns the models of that time."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    steps = dict.fromkeys(step for key in targets or graph.leaf_nodes() for step in graph.forwards_plan(key))
    apps = executor.loader.project_state(list(steps)).apps
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for step in steps:
            executor.record_migration(graph.nodes[step])
    return apps
