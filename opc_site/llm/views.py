from decimal import Decimal

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from opc_site.llm import services
from opc_site.llm.catalog import VENDOR_DEFAULTS, describe_default, split_ref
from opc_site.llm.endpoints import LOCAL, configured_by_environment
from opc_site.llm.forms import DefaultModelForm, PriceForm, ProviderForm, TrialForm
from opc_site.llm.trial import try_model
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role


@team_page()
def model_settings(request: TeamRequest) -> HttpResponse:
    if request.method == "POST" and not request.member.is_owner:
        return role_too_low(request, Role.OWNER)
    form = DefaultModelForm(request.POST or None, initial={"model": request.team.default_model})
    if form.is_valid():
        with errors_on(form):
            services.set_default_model(team=request.team, **form.cleaned_data)
            messages.success(request, _("Default model saved."))
            return redirect("providers")
    default, notice = describe_default(request.team)
    context = {
        "form": form,
        "default": default,
        "embedded": split_ref(default)[0] == LOCAL,
        "notice": notice,
        "providers": request.team.providers.all(),
        "from_environment": configured_by_environment(),
        "prices": request.team.prices.all(),
    }
    return render(request, "llm/settings.html", context, status=400 if form.errors else 200)


@sensitive_post_parameters("api_key")
@team_page(role=Role.OWNER)
def new_provider(request: TeamRequest) -> HttpResponse:
    form = ProviderForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            provider = services.prepare_provider(team=request.team, **form.values())
            services.save_provider(provider=provider)
            messages.success(request, _("Provider added. Now choose one of its models."))
            return redirect("provider", provider.slug)
    return render(request, "llm/provider.html", {"form": form}, status=400 if form.errors else 200)


@sensitive_post_parameters("api_key")
@team_page(role=Role.OWNER)
def edit_provider(request: TeamRequest, slug: str) -> HttpResponse:
    provider = get_object_or_404(request.team.providers, slug=slug)
    form = ProviderForm(request.POST or None, provider=provider)
    if form.is_valid():
        with errors_on(form):
            services.save_provider(provider=services.prepare_change(provider=provider, **form.values()))
            messages.success(request, _("Provider saved."))
            return redirect("provider", slug)
    default_slug, name = split_ref(request.team.default_model)
    trial = TrialForm(initial={"model": name if default_slug == slug else VENDOR_DEFAULTS.get(provider.kind)})
    context = {"form": form, "provider": provider, "trial_form": trial}
    return render(request, "llm/provider.html", context, status=400 if form.errors else 200)


@require_POST
@team_page(role=Role.OWNER)
def use_provider(request: TeamRequest, slug: str) -> HttpResponse:
    services.set_default_model(team=request.team, model=_posted_ref(request, slug))
    messages.success(request, _("Default model saved."))
    return redirect("providers")


@require_POST
@team_page(role=Role.OWNER)
def try_posted_model(request: TeamRequest, slug: str = "") -> HttpResponse:
    trial = try_model(team=request.team, model=_posted_ref(request, slug))
    return render(request, "llm/trial.html", {"trial": trial})


@require_POST
@team_page(role=Role.OWNER)
def delete_provider(request: TeamRequest, slug: str) -> HttpResponse:
    services.delete_provider(provider=get_object_or_404(request.team.providers, slug=slug))
    messages.success(request, _("Provider removed."))
    return redirect("providers")


@team_page(role=Role.OWNER)
def edit_price(request: TeamRequest, price_id: str = "") -> HttpResponse:
    price = get_object_or_404(request.team.prices, pk=price_id) if price_id else None
    stored = {name: getattr(price, name) for name in PriceForm.base_fields} if price else {}
    initial = {name: f"{v.normalize():f}" if isinstance(v, Decimal) else v for name, v in stored.items()}
    form = PriceForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            if price:
                services.update_price(price=price, **form.cleaned_data)
            else:
                services.create_price(team=request.team, **form.cleaned_data)
            messages.success(request, _("Price saved."))
            return redirect("providers")
    return render(
        request, "llm/price.html", {"form": form, "price": price}, status=400 if form.errors else 200
    )


@require_POST
@team_page(role=Role.OWNER)
def delete_price(request: TeamRequest, price_id: str) -> HttpResponse:
    services.delete_price(price=get_object_or_404(request.team.prices, pk=price_id))
    messages.success(request, _("Price removed."))
    return redirect("providers")


def _posted_ref(request: TeamRequest, slug: str) -> str:
    name = request.POST.get("model", "").strip()
    return f"{get_object_or_404(request.team.providers, slug=slug).slug}:{name}" if slug else name
