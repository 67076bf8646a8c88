from opc_site.apps import OpcApp


class LlmConfig(OpcApp):
    default = True
    name = "opc_site.llm"
