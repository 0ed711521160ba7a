from django.conf import settings

from kebivo.site.server.supervisor import Child


def cluster_workers(names: list[str]) -> list[Child]:
    shared = {"KEBIVO_BASE_URL": settings.BASE_URL}
    return [Child(f"{name} worker", ["worker"], {**shared, "Q_CLUSTER_NAME": name}) for name in names]
