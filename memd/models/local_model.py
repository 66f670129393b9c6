"""Embeddings from a model on this machine's CPU."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memd.core.deferred import np
from memd.core.errors import ModelError

if TYPE_CHECKING:
    from numpy.typing import NDArray

MODELS = {
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "english": "sentence-transformers/all-MiniLM-L6-v2",
}
ENCODER, WORDS, PIECES, TOKENIZER = "encoder.onnx", "words.npy", "sentencepiece.bpe.model", "tokenizer.json"
NEEDS_EXTRA = "Install memd with its `semantic` extra, as in `pip install '.[semantic]'`."
_MOST_TOKENS = 128


def model_folder(model: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "memd" / "models" / f"{model}-1"


class LocalModel:
    def __init__(self, model: str) -> None:
        self.name = model
        self._folder = model_folder(model)
        self._loading = threading.Lock()
        self._encode: Callable[[str], NDArray[np.float32]] | None = None

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        with self._loading:
            encode = self._encode = self._encode or self._load()
        # One text a run: activations are quantised by run, so in a batch a vector would depend on its neighbours.
        return np.array([encode(text) for text in texts])

    def _load(self) -> Callable[[str], "NDArray[np.float32]"]:
        if not (self._folder / ENCODER).exists():
            raise ModelError(f"The {self.name} model is not on this machine.", "Run `memd model pull`.")
        try:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 4
            session = onnxruntime.InferenceSession(self._folder / ENCODER, options, ["CPUExecutionProvider"])
            words = np.load(self._folder / WORDS, mmap_mode="r")
            tokens = self._tokenizer()
        except ImportError as error:
            raise ModelError("The libraries for the local model are missing.", NEEDS_EXTRA) from error
        except Exception as error:  # onnxruntime's errors have no common base.
            raise ModelError(f"The model in {self._folder} is damaged.", "Run `memd model pull --force`.") from error
        return lambda text: session.run(None, {"words": words[tokens(text)].astype(np.float32)})[0]

    def _tokenizer(self) -> Callable[[str], list[int]]:
        if (self._folder / PIECES).exists():
            # The same vocabulary as tokenizer.json, in 250 MB less memory.
            from sentencepiece import SentencePieceProcessor

            pieces = SentencePieceProcessor(model_file=str(self._folder / PIECES))
            # XLM-R's ids are sentencepiece's plus one, with 0 for the start, 2 for the end and 3 for unknown.
            return lambda text: [
                0,
                *(piece + 1 if piece else 3 for piece in pieces.encode(text)[: _MOST_TOKENS - 2]),
                2,
            ]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(self._folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        compiled = tokenizer.compile()
        return lambda text: list(compiled.encode(text).ids)
