from django.apps import apps
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class SearchConfig(OpcApp):
    default = True
    name = "opc_site.search"

    def ready(self) -> None:
        from opc_site.search import indexes
        from opc_site.ui.navigation import add_nav_item

        # These signals are sent once for each app with models, and this app has none.
        teams = apps.get_app_config("teams")
        pre_migrate.connect(indexes.drop_before_migrating, teams)
        post_migrate.connect(indexes.build_missing, teams)
        connection_created.connect(indexes.add_words_function)
        add_nav_item(label=_("Search"), url_name="search", icon="search", order=15)
