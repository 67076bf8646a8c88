from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class IntegrationsConfig(OpcApp):
    default = True
    name = "opc_site.integrations"

    def ready(self) -> None:
        from opc_site.engine.duties import register_duty
        from opc_site.engine.rewind.rules import leave
        from opc_site.engine.subscribers import register_subscribers
        from opc_site.integrations.models import Delivery, Destination
        from opc_site.integrations.outbound import courier, deliveries
        from opc_site.integrations.starting import clock, schedules
        from opc_site.teams.models import Role
        from opc_site.teams.signals import time_zone_changed
        from opc_site.ui.navigation import add_settings_tab

        register_subscribers(Destination.objects.filter(active=True), deliveries.queue_events)
        register_duty(deliveries.DUTY, courier.deliver_forever)
        register_duty(schedules.DUTY, clock.fire_forever)
        time_zone_changed.connect(schedules.follow_time_zone)
        leave(Delivery)
        add_settings_tab(label=_("Schedules"), url_name="schedules", order=50)
        add_settings_tab(label=_("Notifications"), url_name="notifiers", order=52, role=Role.OWNER)
        add_settings_tab(label=_("Webhooks"), url_name="webhooks", order=54, role=Role.OWNER)
