"""Fetches a model from Hugging Face and converts it for `local_model`."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from memd.core.errors import ModelError
from memd.models.local_model import ENCODER, MODELS, NEEDS_EXTRA, PIECES, TOKENIZER, WORDS, model_folder


def pull(model: str, *, force: bool, converting: Callable[[], None]) -> Path:
    """The hub's client draws the progress bar. The folder appears whole or not at all."""
    target = model_folder(model)
    if (target / ENCODER).exists() and not force:
        return target
    try:
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open

        from memd.models.bert_graph import build_encoder
    except ImportError as error:
        raise ModelError("The libraries for the local model are missing.", NEEDS_EXTRA) from error
    vocabulary = PIECES if model == "multilingual" else TOKENIZER
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            config, checkpoint, tokens = (
                Path(hf_hub_download(MODELS[model], name, local_dir=scratch, token=False))
                for name in ("config.json", "model.safetensors", vocabulary)
            )
            converting()
            built = Path(scratch, "built")
            built.mkdir()
            tokens.rename(built / vocabulary)
            with safe_open(checkpoint, "numpy") as tensors:
                np.save(built / WORDS, tensors.get_tensor("embeddings.word_embeddings.weight").astype(np.float16))
                (built / ENCODER).write_bytes(build_encoder(tensors.get_tensor, json.loads(config.read_bytes())))
            shutil.rmtree(target, ignore_errors=True)
            built.rename(target)
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise ModelError(f"{MODELS[model]} could not be fetched: {error}", "Check the network and the disk.") from error
    return target
