"""Makes the pictures in docs/images from the demo: python -m tests.screenshots"""

import os
import tempfile

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.support.browser import open_page, sign_in  # noqa: E402
from tests.support.embeddings import QUESTION_MODEL  # noqa: E402
from tests.support.owners import serve_demo  # noqa: E402
from tests.support.site import ROOT, Site  # noqa: E402

UNTIL_IDLE = """
import time
from kebivo.core.jobs.registry import all_jobs
jobs = [all_jobs()[name] for name in ("hold gaps against notes", "find the work of gaps")]
while AuditRequest.objects.all() or Recheck.objects.exclude(stage="done") or any(job.is_due() for job in jobs):
    time.sleep(1)
"""


def save(page, name, height=900):
    page.set_viewport_size({"width": 1360, "height": height})
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(500)  # a chart is drawn again for the new size
    page.screenshot(path=ROOT / f"docs/images/{name}.png")


def as_the_hr_lead(page, site):
    page.goto(site.url)
    sign_in(page, "hr-lead@example.com")
    save(page, "home")
    page.click("text=are now answered")
    save(page, "answered", height=1100)
    page.goto(site.url)
    page.click("text=carry over")
    save(page, "gap")
    page.goto(f"{site.url}/admin/progress/")
    save(page, "progress")


def as_the_administrator(page, site):
    page.context.clear_cookies()
    page.goto(f"{site.url}/admin/knowledge/knowledgebase/")
    sign_in(page, "founder@example.com")
    page.click("#result_list >> text=handbook")
    page.click("text=Choose owners")
    page.locator("[role=note]", has_text="Example data").evaluate("e => e.remove()")  # it names the scratch folder
    save(page, "owners")


with tempfile.TemporaryDirectory() as folder, Site(folder) as site, open_page() as page:
    serve_demo(site, KEBIVO_QUESTION_MODEL=QUESTION_MODEL).python(UNTIL_IDLE)
    as_the_hr_lead(page, site)
    as_the_administrator(page, site)
