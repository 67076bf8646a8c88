from django.dispatch import Signal

# Sent with `agent`, inside the transaction that deletes it. A receiver may raise Conflict to refuse.
agent_deleting = Signal()
