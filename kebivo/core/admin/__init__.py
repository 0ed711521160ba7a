from kebivo.core.admin import deliveries, destinations, people, projects, tokens

__all__ = ["deliveries", "destinations", "people", "projects", "tokens"]
