"""Limits on input. docs/limits.md lists them for users."""

MB = 1024 * 1024

MESSAGE_BYTES = 1 * MB
UPLOAD_BYTES = 100 * MB
TOOL_RESULT_BYTES = 50_000
SEATS = 100
