"""The wire formats. Each has a `PATH`, a `body(model, request)` and a `Reader` for its events."""
