"""Small files in the formats of the FedDP paper's data sets, and a loopback server for them."""

import io
import json
import sqlite3
import threading
import zipfile
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import h5py
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue, Int64Value


@contextmanager
def serve(files, cut_short=()):
    """Serve bytes by path on 127.0.0.1. Yield the address, and the paths asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path not in files:
                self.send_error(404)
                return
            body = files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if self.path in cut_short else body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
            thread.join()


def write_hdf5(path, arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name, data in arrays.items():
            file.create_dataset(name, data=data)


def zipped(name, text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("ACS2018_PUMS_README.pdf", "")
        file.writestr(name, text)
    return archive.getvalue()


def message(*fields):
    """Encode (number, value) pairs. The protobuf library encodes each value as a field 1."""
    encoded = b""
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        wrapper = Int64Value if isinstance(value, int) else BytesValue
        payload = wrapper(value=value).SerializeToString()[1:] or b"\0"
        encoded += bytes([number << 3 | (0 if isinstance(value, int) else 2)]) + payload
    return encoded


def tf_example(tags, tokens):
    texts = {"title": "github pdf", "tags": tags, "tokens": tokens, "type": "answer"}
    features = {name: message((1, message((1, text)))) for name, text in texts.items()}
    features["score"] = message((3, message((1, 300))))
    entries = [(1, message((1, name), (2, feature))) for name, feature in features.items()]
    return message((1, message(*entries)))


def write_dump(path, posts):
    """Write (split, user, tags, tokens) as TensorFlow Federated stores them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE examples (split_name TEXT NOT NULL, client_id TEXT NOT NULL, "
            "serialized_example_proto BLOB NOT NULL)"
        )
        database.executemany(
            "INSERT INTO examples VALUES (?, ?, ?)",
            [(split, user, tf_example(tags, tokens)) for split, user, tags, tokens in posts],
        )


def write_model(folder, words):
    """Write a tokenizer, and an ONNX model that maps word i to the unit vector i.

    Padding maps to a large vector, so that a mean which includes it is wrong.
    """
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", *words])}
    table = np.vstack([np.full((2, len(words)), 9), np.eye(len(words))]).astype("<f4")
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": vocabulary,
    }
    tokenizer = {"version": "1.0", "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": model}
    float32, int64 = 1, 7

    def tensor(name, element):
        return message((1, name), (2, message((1, message((1, element))))))

    sizes = [(1, size) for size in table.shape]
    graph = message(
        (1, message((1, "table"), (1, "input_ids"), (2, "vectors"), (4, "Gather"))),
        (2, "lookup"),
        (5, message(*sizes, (2, float32), (8, "table"), (9, table.tobytes()))),
        *((11, tensor(name, int64)) for name in ("input_ids", "attention_mask", "token_type_ids")),
        (12, tensor("vectors", float32)),
    )
    (folder / "onnx").mkdir(parents=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "onnx/model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    return folder
