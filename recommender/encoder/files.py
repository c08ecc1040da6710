"""Finding a sentence model's files, in a folder or on the Hugging Face hub."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

lazy from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

from recommender.choices import DEFAULT_MODEL
from recommender.errors import ModelError

log = logging.getLogger("recommender")

_DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_DAY = 86_400
CONFIG, TOKENIZER, WEIGHTS = _FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    version: str  # changes whenever the vectors would


def version_of(name: str) -> str:
    """The default's is known without its files, so its stored vectors need no model."""
    return _DEFAULT_REVISION if name == DEFAULT_MODEL else find_model(name).version


def find_model(name: str) -> ModelFiles:
    """A hub model is downloaded once. After that the hub is never asked again."""
    is_folder = Path(name).expanduser().is_dir()
    folder = Path(name).expanduser() if is_folder else _from_hub(name)
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise ModelError(f"The sentence model {name} has no {' or '.join(missing)}.")
    if not is_folder:
        return ModelFiles(folder, folder.name)
    with (folder / WEIGHTS).open("rb") as weights:
        return ModelFiles(folder, hashlib.file_digest(weights, "sha1").hexdigest())


def _from_hub(name: str) -> Path:
    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
    try:
        kept = [try_to_load_from_cache(name, file, revision=revision) for file in _FILES]
        if all(isinstance(path, str) for path in kept):
            return Path(str(kept[0])).parent
        log.info(f"Downloading the sentence model {name}. This happens once.")
        # The hub's HTTP client overflows on a timeout of weeks, which some set to mean none.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(_FILES)))
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        # The error's text may quote a proxy's address, password and all.
        raise ModelError(
            f"The sentence model {name} is no folder, and could not be fetched from the Hugging "
            f"Face hub ({type(error).__name__})."
        ) from None
