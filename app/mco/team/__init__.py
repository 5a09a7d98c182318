"""The built-in team: a governor, its workers, their tools and their memory."""
