"""Downloads from Hugging Face into its standard cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, hf_hub_download, model_info
from huggingface_hub.utils import httpx
from tqdm import tqdm

from opc_site.llm.embedded.repository import Repository
from opc_site.llm.embedded.state import State
from opc_site.llm.messages import ModelError

LOOK_UP_SECONDS = 10
# Smaller files arrive before anyone could read a line about them.
REPORTED_BYTES = 10**7


def cached_files(repository: Repository) -> list[Path]:
    """The model's files if all of them are in the cache, found without the network."""
    folder = Path(constants.HF_HUB_CACHE, f"models--{repository.id.replace('/', '--')}")
    for snapshot in sorted(folder.glob("snapshots/*"), key=lambda path: path.stat().st_mtime, reverse=True):
        present = {path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*") if path.is_file()}
        wanted = repository.choose(present)
        if wanted and present.issuperset(wanted):
            return [snapshot / file for file in wanted]
    return []


def wanted_files(repository: Repository) -> list[str]:
    with explained(repository):
        siblings = model_info(repository.id, timeout=LOOK_UP_SECONDS).siblings or []
    files = [sibling.rfilename for sibling in siblings]
    if not (wanted := repository.choose(files)):
        raise repository.no_match(files)
    return wanted


def download(repository: Repository, file: str, tell: Callable[[State], None]) -> Path:
    label = Path(file).name if file.lower().endswith(".gguf") else repository.id.partition("/")[2]
    with explained(repository):
        return Path(hf_hub_download(repository.id, file, tqdm_class=reporter(label, tell)))


def reporter(label: str, tell: Callable[[State], None]) -> type[tqdm]:
    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)
            self.percent = -1
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            total = self.total or 0
            if total >= REPORTED_BYTES and (percent := int(100 * self.n / total)) != self.percent:
                self.percent = percent
                size = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{total / 1e6:.0f} MB"
                tell(State(progress=f"Downloading {label}: {percent}% of {size}", percent=percent))

        def update_transfer(self, n: float = 1) -> None:
            """Without this method, a Xet download would open a second bar for its compressed bytes."""

        def set_transfer_postfix_str(self, text: str, refresh: bool = False) -> None:
            """Xet calls this on any bar that has `update_transfer`."""

    return Reporter


@contextmanager
def explained(repository: Repository) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise ModelError(
            f"{repository.id} is gated. Accept its terms on Hugging Face and set HF_TOKEN.", retryable=False
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(
            f"Hugging Face has no repository {repository.id}. "
            "Check the spelling, or set HF_TOKEN if it is private.",
            retryable=False,
        ) from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise ModelError(
            f"Hugging Face refused {repository.id} (HTTP {status}). Check the name, HF_TOKEN and what "
            "your network allows, or set OPC_MODEL to local:/path/to/model.gguf.",
            retryable=status == 429 or status >= 500,
        ) from error
    except (httpx.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        raise ModelError(
            f"{repository.id} is not downloaded yet, and Hugging Face cannot be reached. Connect to the "
            "network once, with HF_HUB_OFFLINE unset, or set OPC_MODEL to local:/path/to/model.gguf.",
            retryable=False,
        ) from error
    # Xet downloads report every failure as a RuntimeError.
    except (OSError, RuntimeError) as error:
        raise ModelError(
            f"{repository.id} could not be saved in {constants.HF_HUB_CACHE}: "
            f"{getattr(error, 'strerror', None) or error}. Free some space, or set HF_HOME elsewhere.",
            retryable=False,
        ) from error
