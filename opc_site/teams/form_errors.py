from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.forms import BaseForm

from opc_site.errors import Conflict, TooLarge


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Puts a service's refusal on the form: by its field if the form has that field, otherwise on top."""
    try:
        yield
    except ValidationError as error:
        for name, errors in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(errors))
    except (Conflict, TooLarge) as error:
        form.add_error(None, str(error))
