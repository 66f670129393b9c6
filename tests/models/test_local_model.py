"""A tiny checkpoint with random weights goes through the real conversion, and is compared with plain numpy."""

import math
import sys

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from memd.models import local_model
from memd.models.bert_graph import build_encoder

WIDTH, HEADS, WORDS = 32, 4, ["[UNK]", "use", "pnpm", "here"]
CONFIG = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 2, "layer_norm_eps": 1e-12}


class Weights(dict):
    chance = np.random.default_rng(3)

    def __missing__(self, name):
        flat = name.endswith("bias") or "LayerNorm" in name
        self[name] = self.chance.normal(
            name.endswith("LayerNorm.weight"), 0.2, WIDTH if flat else (WIDTH, WIDTH)
        ).astype("f")
        return self[name]


def reference(weights, ids):
    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["words"][ids] + weights["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm("embeddings", x + weights["embeddings.token_type_embeddings.weight"][0])
    for name in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (np.split(linear(f"{name}.attention.self.{part}", x), HEADS, 1) for part in ("query", "key", "value"))
        attention = [np.exp(q[h] @ k[h].T / math.sqrt(WIDTH / HEADS)) for h in range(HEADS)]
        mixed = np.hstack([a / a.sum(1, keepdims=True) @ v[h] for h, a in enumerate(attention)])
        x = norm(f"{name}.attention.output", x + linear(f"{name}.attention.output.dense", mixed))
        wide = linear(f"{name}.intermediate.dense", x)
        gelu = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(f"{name}.output", x + linear(f"{name}.output.dense", gelu))
    return x.mean(0)


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="onnxruntime has no build for it")
def test_the_converted_model_agrees_with_berts_arithmetic():
    weights, folder = Weights(), local_model.model_folder("english")
    folder.mkdir(parents=True)
    np.save(folder / local_model.WORDS, weights["words"])
    (folder / local_model.ENCODER).write_bytes(build_encoder(weights.__getitem__, CONFIG))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / local_model.TOKENIZER))

    [vector] = local_model.LocalModel("english").embed(["use pnpm here"])

    expected = reference(weights, [1, 2, 3])
    assert np.linalg.norm(vector - expected) < 0.05 * np.linalg.norm(expected)
