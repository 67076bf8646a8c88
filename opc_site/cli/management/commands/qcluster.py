"""Replaces django-q's command, whose sentinel could never end a shift."""

from opc_site.cli.management.commands.worker import Command

__all__ = ["Command"]
