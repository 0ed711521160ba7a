from kebivo.core.work.jobs import Job

JOBS: list[Job] = []
