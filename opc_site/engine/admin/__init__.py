from opc_site.engine.admin import budgets, checkpoints, history, runs, sessions

__all__ = ["budgets", "checkpoints", "history", "runs", "sessions"]
