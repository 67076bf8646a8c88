from django.urls import include, path

from company.staffing import views

of_a_role = [
    path("", views.amend_role, name="proposed-role"),
    path("add/", views.amend_role, {"adding": True}, name="proposed-role-add"),
    path("remove/", views.remove_role, name="proposed-role-remove"),
]

urlpatterns = [path("runs/<slug:run_id>/proposal/<slug:role>/", include(of_a_role))]
