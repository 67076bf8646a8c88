"""Turns that a program carries out, through the Agent Client Protocol."""

# What programs call the MCP server that offers a turn's calls.
SERVER = "opc"
