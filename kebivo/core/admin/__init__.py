from kebivo.core.admin import agents, deliveries, destinations, people, projects, tokens

__all__ = ["agents", "deliveries", "destinations", "people", "projects", "tokens"]
