from decimal import Decimal

import django.core.validators
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Price",
            fields=[
                (
                    "id",
                    opc_site.ids.IdField(
                        default=opc_site.ids.new_id,
                        editable=False,
                        max_length=25,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                (
                    "input_usd",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="input",
                    ),
                ),
                (
                    "output_usd",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="output",
                    ),
                ),
                (
                    "cached_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="cached input",
                    ),
                ),
                (
                    "cache_write_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="cache write",
                    ),
                ),
            ],
            options={
                "ordering": ["model"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    opc_site.ids.IdField(
                        default=opc_site.ids.new_id,
                        editable=False,
                        max_length=25,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("slug", models.SlugField(verbose_name="name")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI"),
                            ("anthropic", "Anthropic"),
                            ("gemini", "Gemini"),
                            ("azure", "Azure OpenAI"),
                            ("ollama", "Ollama"),
                            ("compatible", "OpenAI-compatible server"),
                        ],
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                ("base_url", models.CharField(blank=True, max_length=500, verbose_name="address")),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        default=64,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="calls at once",
                    ),
                ),
                (
                    "schema_mode",
                    models.BooleanField(default=False, verbose_name="constrain results by JSON schema"),
                ),
                (
                    "window",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1024),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                        verbose_name="context window",
                    ),
                ),
                (
                    "max_output",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(16),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="longest reply",
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
    ]
