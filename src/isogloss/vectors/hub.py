"""Published vectors by name: downloaded through huggingface_hub, and converted once to the native file."""

from pathlib import Path
from typing import NamedTuple

from huggingface_hub import cached_assets_path

from isogloss.errors import FileError, MissingFileError
from isogloss.formats.atomic import check_writable
from isogloss.progress import progress

_GLOVE_DIMENSIONS = ("50", "100", "200", "300")


class _Place(NamedTuple):
    repository: str
    file: str
    member: str = ""


def fetch(name: str) -> Path:
    """The native file of the vectors published as `name`. Once it exists, the network is not used."""
    place = _place(name)
    converted = cached_assets_path("isogloss", "published", "vectors") / f"{name}.safetensors"
    if not converted.is_file():
        from isogloss.vectors.foreign import read

        check_writable(converted)
        vectors = read(_download(name, place) / place.member, None)
        with progress(f"Saving {name} for next time"):
            vectors.save(converted)
    return converted


def _place(name: str) -> _Place:
    if name.startswith("fasttext-"):
        return _Place(f"facebook/{name}-vectors", "model.bin")
    dimension = name.rpartition("-")[2]
    if dimension not in _GLOVE_DIMENSIONS:
        raise MissingFileError(f"{name}: no such file, and GloVe comes in {', '.join(_GLOVE_DIMENSIONS)} dimensions")
    return _Place("stanfordnlp/glove", "glove.6B.zip", f"glove.6B.{dimension}d.txt")


def _download(name: str, place: _Place) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError

    try:
        return Path(hf_hub_download(place.repository, place.file))
    except RepositoryNotFoundError as error:
        raise MissingFileError(
            f"{name}: no such file, and nothing is published as {place.repository}; "
            "fastText's vectors go by language code, as in fasttext-fr"
        ) from error
    except Exception as error:  # the errors of its HTTP client and its transfer library share no base
        unreachable = isinstance(error, LocalEntryNotFoundError)
        reason = "the hub is out of reach" if unreachable else str(error).strip().partition("\n")[0]
        raise FileError(
            f"cannot download {name} ({reason}): try again, or get {place.file} of {place.repository} and load that"
        ) from error
