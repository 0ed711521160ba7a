from feedback.gaps.models import Fingerprint, GapGroup, GroupChange, GroupTag, Listener, Report, Rule

__all__ = ["Fingerprint", "GapGroup", "GroupChange", "GroupTag", "Listener", "Report", "Rule"]
