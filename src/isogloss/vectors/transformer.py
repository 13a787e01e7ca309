"""Word vectors from BERT or a like model."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from isogloss.devices import resolve_device
from isogloss.errors import DataError, FileError, FormatError, SettingError, needs_extra
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.store import several

_MOST_PIECES = 64
_BATCH = 256
_SURROGATE = re.compile("[\ud800-\udfff]")


def from_transformer(
    name: PathLike, words: Iterable[str], *, layers: Sequence[int] = (0, 1, 2), device: str = "cpu"
) -> KeyedVectors:
    """A vector for each distinct word, from a Hugging Face model given by name or folder.

    Each word is encoded alone, and its pieces are averaged over `layers`: 0 is the embeddings, -1 the last layer.
    The low layers hold most of what a model knows of a word out of context. Words it cannot spell are left out.
    """
    words = list(dict.fromkeys(several(words, "words")))
    if not words or not all(isinstance(word, str) for word in words):
        raise SettingError("words must be a list of one or more strings")
    device = resolve_device(device)
    with needs_extra("pretrained", "from_transformer"):
        import torch
        import transformers

    tokenizer, model, layers = _load(transformers, os.path.expanduser(name), layers)  # noqa: PTH111 (a name on the hub is no Path)
    model.to(device).eval()
    # Bytes that are not UTF-8, kept in keys from a file, are no text to a tokeniser.
    texts = ["" if _SURROGATE.search(word) else word for word in words]
    # With a space in front, byte-level tokenisers spell a word as they do inside a sentence.
    encoded = tokenizer(
        [f" {text}" for text in texts], truncation=True, max_length=_MOST_PIECES, return_special_tokens_mask=True
    )
    by_length: dict[int, list[int]] = {}
    for row, (pieces, special) in enumerate(zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True)):
        if texts[row].strip() and any(
            piece != tokenizer.unk_token_id and not added for piece, added in zip(pieces, special, strict=True)
        ):
            by_length.setdefault(len(pieces), []).append(row)
    if not by_length:
        raise DataError(f"{name} cannot spell any of the words, such as {words[0]!r}: try a multilingual model")

    matrix = np.zeros((len(words), model.config.hidden_size), np.float32)
    with torch.inference_mode(), progress("Encoding words", len(words)) as bar:
        for same_length in by_length.values():  # which need no padding
            for start in range(0, len(same_length), _BATCH):
                rows = same_length[start : start + _BATCH]
                pieces = torch.tensor([encoded["input_ids"][row] for row in rows], device=device)
                own = 1 - torch.tensor([encoded["special_tokens_mask"][row] for row in rows], device=device)[..., None]
                states = model(
                    input_ids=pieces, attention_mask=torch.ones_like(pieces), output_hidden_states=True
                ).hidden_states
                mean = sum(states[layer] for layer in layers) / len(layers)
                matrix[rows] = ((mean * own).sum(1) / own.sum(1)).cpu().numpy()
                bar.advance(len(rows))
    spelled = sorted(row for rows in by_length.values() for row in rows)
    return KeyedVectors.from_arrays([words[row] for row in spelled], matrix[spelled])


def _load(transformers: Any, name: str, layers: Sequence[int]) -> tuple[Any, Any, list[int]]:
    """The tokeniser, the model up to the layers that are needed, and those layers counted from 0."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it would list every weight that is left unused on purpose
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise SettingError(f"{name} is an encoder-decoder model: use an encoder, such as bert-base-uncased")
        depth = config.num_hidden_layers
        if not len(layers) or not all(-depth - 1 <= layer <= depth for layer in layers):
            raise SettingError(f"layers must be numbers from 0 to {depth} for {name}, not {layers}")
        layers = [layer % (depth + 1) for layer in layers]
        # One layer to spare, because some models normalise the output of their last one.
        config.num_hidden_layers = min(depth, max(layers) + 1)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, report = transformers.AutoModel.from_pretrained(
            name, config=config, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    except SettingError:
        raise
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise FileError(f"cannot load the model {name}: {cause}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise FormatError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}")
    return tokenizer, model.float(), layers
