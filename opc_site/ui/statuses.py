"""How each status looks: a tone and an icon, so that colour is never alone."""

LOOKS = {
    ("neutral", "circle-dashed"): "queued pending proposed ready waiting_dependencies",
    ("accent", "loader-circle"): "running",
    ("warning", "hand"): "waiting awaiting_approval awaiting_human needs_attention",
    ("neutral", "circle-pause"): "stopped paused",
    ("success", "circle-check"): "completed succeeded executed approved resolved ok",
    ("error", "circle-x"): "failed rejected refused error",
    ("warning", "clock"): "timed_out",
    ("warning", "triangle-alert"): "missing unknown unverified schema_invalid partial_failure",
    ("neutral", "ban"): "cancelled skipped",
}
STATUSES = {status: look for look, statuses in LOOKS.items() for status in statuses.split()}
PLAIN = ("neutral", "circle")

NOTICE_ICONS = {
    "info": "info",
    "success": "circle-check",
    "warning": "triangle-alert",
    "error": "circle-alert",
}
