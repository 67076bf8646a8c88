from opc_site.engine.admin import budgets, checkpoints, forks, history, runs, sessions

__all__ = ["budgets", "checkpoints", "forks", "history", "runs", "sessions"]
