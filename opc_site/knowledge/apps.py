from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class KnowledgeConfig(OpcApp):
    default = True
    name = "opc_site.knowledge"

    def ready(self) -> None:
        from opc_site.knowledge.searching import add_to_search
        from opc_site.knowledge.tools import KnowledgeTools
        from opc_site.tools.registry import register_source
        from opc_site.ui.navigation import add_nav_item

        register_source(KnowledgeTools())
        add_to_search()
        add_nav_item(label=_("Knowledge"), url_name="knowledge", icon="book-open", order=50)
