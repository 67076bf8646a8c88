from django.urls import path

from roundtable.plans import api, views

urlpatterns = [
    path("runs/<str:run_id>/tasks/", views.task_list, name="run-tasks"),
    path("runs/<str:run_id>/replan/", views.plan_again, name="run-replan"),
]

api_patterns = [
    path("runs/<str:run_id>/tasks/", api.Tasks.as_view(), name="run-tasks"),
    path("runs/<str:run_id>/replan/", api.Replan.as_view(), name="run-replan"),
]
