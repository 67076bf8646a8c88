from opc_site.apps import OpcApp


class ToolsConfig(OpcApp):
    default = True
    name = "opc_site.tools"

    def ready(self) -> None:
        from opc_site.tools.files.source import FileTools
        from opc_site.tools.registry import register_source
        from opc_site.tools.shell.source import ShellTools

        register_source(FileTools())
        register_source(ShellTools())
