"""The long-running commands: serve, and its parts web, worker and upkeep."""
