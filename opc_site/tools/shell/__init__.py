from opc_site.tools.shell.sandbox import sandbox_problem

__all__ = ["sandbox_problem"]
