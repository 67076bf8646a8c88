from django.apps import AppConfig


class OpcApp(AppConfig):
    """An app whose `urls` module the site serves."""

    default = False
