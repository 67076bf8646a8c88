"""Limits on input. docs/limits.md lists them for users."""

MB = 1024 * 1024

MESSAGE_BYTES = 1 * MB
UPLOAD_BYTES = 100 * MB
TOOL_RESULT_BYTES = 50_000
SEATS = 100
# Room for the longest message with every character escaped.
JSON_BYTES = 8 * MB
JSON_DEPTH = 100
PAGE_ROWS = 1000
