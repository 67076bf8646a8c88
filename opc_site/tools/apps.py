from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class ToolsConfig(OpcApp):
    default = True
    name = "opc_site.tools"

    def ready(self) -> None:
        from opc_site.teams.models import Role
        from opc_site.tools.files.source import FileTools
        from opc_site.tools.mcp.source import McpTools
        from opc_site.tools.registry import register_source
        from opc_site.tools.shell.source import ShellTools
        from opc_site.tools.web.source import WebTools
        from opc_site.ui.navigation import add_settings_tab

        register_source(FileTools())
        register_source(ShellTools())
        register_source(WebTools())
        register_source(McpTools())
        add_settings_tab(label=_("MCP servers"), url_name="mcp-servers", order=30, role=Role.OWNER)
        add_settings_tab(label=_("Web search"), url_name="web-search", order=35, role=Role.OWNER)
