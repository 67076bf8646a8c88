from django.urls import path
from rest_framework.routers import SimpleRouter

from opc_site.llm import api, views

urlpatterns = [
    path("settings/models/", views.model_settings, name="providers"),
    path("settings/models/test/", views.try_posted_model, name="test-model"),
    path("settings/models/new-provider/", views.new_provider, name="new-provider"),
    path("settings/models/providers/<slug:slug>/", views.edit_provider, name="provider"),
    path("settings/models/providers/<slug:slug>/test/", views.try_posted_model, name="test-provider"),
    path("settings/models/providers/<slug:slug>/use/", views.use_provider, name="use-provider"),
    path("settings/models/providers/<slug:slug>/delete/", views.delete_provider, name="delete-provider"),
    path("settings/models/new-price/", views.edit_price, name="new-price"),
    path("settings/models/prices/<slug:price_id>/", views.edit_price, name="price"),
    path("settings/models/prices/<slug:price_id>/delete/", views.delete_price, name="delete-price"),
]

router = SimpleRouter()
router.register("providers", api.ProviderViewSet, basename="provider")
router.register("prices", api.PriceViewSet, basename="price")
api_patterns = [*router.urls, path("default-model/", api.DefaultModel.as_view(), name="default-model")]
