"""The set-up pages of core's models, for administrators."""

from kebivo.console.admin import agents, deliveries, destinations, people, projects, tokens

__all__ = ["agents", "deliveries", "destinations", "people", "projects", "tokens"]
