from django import template

from opc_site.engine.rewind.comparing import forks_of

register = template.Library()
register.simple_tag(forks_of)
