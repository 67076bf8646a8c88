from django.dispatch import Signal

# Sent with `team`, inside the transaction that creates it.
team_created = Signal()

# Sent with `team`, inside the transaction that changes it.
time_zone_changed = Signal()

# Sent with `member_id` and `token_id`, after commit, once for each way in that has closed.
# `token_id` is None for the member's signed-in browsers. A socket ends when both match its own.
access_revoked = Signal()
