from feedback.gaps.backlog.notices import tell_teams
from feedback.gaps.models import Rerouting


def announce_moves(project, team):
    """Queues the summary that the team would get if the backlog's routing had given it all its gaps."""
    rerouting = project.reroutings.create(state=Rerouting.State.MOVED)
    for gap in project.gap_groups.filter(teams=team):
        rerouting.gaps.create(group=gap, outcome="moved", to_team=team.pk)
    tell_teams(rerouting)
