from datetime import timedelta

from django.utils import timezone

from feedback.gaps.models import GapGroup, GapWork
from tests.support.browser import sign_in

TOO_WIDE = """() => {
  const boxes = [];
  for (let each = document.querySelector('#result_list'); each; each = each.parentElement) boxes.push(each);
  const scrolling = boxes.filter(each => !each.parentElement || getComputedStyle(each).overflowX !== 'visible');
  return Math.max(...scrolling.map(each => each.scrollWidth - each.clientWidth));
}"""


def test_the_gaps_list_fits_a_laptop(live_server, page, project, other_project, hr, it, owner, administrator):
    at = timezone.now() - timedelta(days=52)
    gap = GapGroup.objects.create(
        project=project, question="How much? " * 9, last_seen_at=at, assignee=owner, status="in_progress"
    )
    gap.teams.add(hr, it)
    GapWork.objects.create(group=gap, kind="missed")
    page.set_viewport_size({"width": 1351, "height": 768})  # 1366, less a scroll bar
    page.goto(f"{live_server.url}/admin/feedback/gapgroup/")
    sign_in(page, administrator.email)
    page.wait_for_load_state("networkidle")

    assert page.evaluate(TOO_WIDE) == 0
