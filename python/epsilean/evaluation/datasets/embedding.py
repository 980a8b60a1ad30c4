"""Sentence embeddings by all-MiniLM-L6-v2, run from its ONNX export so as not to need PyTorch."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.evaluation.datasets.files import Store
from epsilean.extras import require_extra

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
# The length at which sentence-transformers cuts this model's input.
_MAX_TOKENS = 256
_BATCH = 32


def _model_files(store: Store) -> list[Path]:
    if store.model is not None:
        return [store.model / name for name in _FILES]
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return [
            Path(hf_hub_download(REPOSITORY, name, local_files_only=not store.download))
            for name in _FILES
        ]
    except Exception:  # the Hub passes on its HTTP client's errors, which differ by version
        remedy = "Check the connection" if store.download else "Add --download (about 90 MB)"
        raise InputError(
            f"Cannot get the model {REPOSITORY} from the Hugging Face Hub. {remedy}, "
            f"or name with --model a folder that holds {' and '.join(_FILES)}."
        ) from None


class Embedder:
    """Maps each text to the mean of its tokens' vectors, scaled to length 1."""

    def __init__(self, store: Store) -> None:
        require_extra("experiments", "onnxruntime", "tokenizers", "huggingface_hub")
        # ONNX Runtime reports to its maker unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

        tokenizer_file, model_file = _model_files(store)
        try:
            tokenizer = Tokenizer.from_file(tokenizer_file)
            tokenizer.truncation, tokenizer.padding = Truncation(_MAX_TOKENS), Padding()
            self._tokenizer = tokenizer.compile()
            self._model = onnxruntime.InferenceSession(
                str(model_file), providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise InputError(
                f"Cannot load the model in {tokenizer_file.parent}: {error}. "
                f"The folder needs {' and '.join(_FILES)} from {REPOSITORY}."
            ) from None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row for each text, of which there must be at least one."""
        # Texts of like length share a batch, so that little of it is padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
        rows = np.concatenate([self._embed_batch([texts[i] for i in batch]) for batch in batches])
        return rows[np.argsort(order)]

    def _embed_batch(self, texts: list[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self._model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.asarray(sums / np.maximum(lengths, 1e-12), dtype=np.float32)
