from django.urls import path
from django.views.defaults import page_not_found as pending

urlpatterns = [
    path("roundtables/", pending, name="roundtables"),
    path("roundtables/new/", pending, name="roundtable-new"),
]
