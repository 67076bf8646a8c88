from django.contrib import admin
from django_q.admin import Schedule, Success

# Of django-q's pages only the failed shifts can have rows: its scheduler is off, and no success is saved.
admin.site.unregister([Schedule, Success])
