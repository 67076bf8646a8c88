from django.urls import path

from roundtable import views

urlpatterns = [
    path("roundtables/", views.roundtable_list, name="roundtables"),
    path("roundtables/new/", views.new_roundtable, name="roundtable-new"),
    path("roundtables/<slug:slug>/edit/", views.edit_roundtable, name="roundtable-edit"),
    path("roundtables/<slug:slug>/default/", views.make_default, name="roundtable-default"),
    path("roundtables/<slug:slug>/delete/", views.delete_roundtable, name="roundtable-delete"),
]
