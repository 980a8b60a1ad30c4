import numpy as np
import pytest

SCHEMA = """
[columns]
x = { min = 0, max = 10 }
y = { min = 0, max = 10, missing = ["N"], fill = 0, bins = 2 }
sex = { values = ["Female", "Male"] }
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work in a folder with `people.csv` (two blobs, 600 rows) and `people.toml`."""
    rng = np.random.default_rng(0)
    points = rng.normal(np.repeat([[2, 2], [8, 8]], 300, axis=0), 0.3)
    lines = [f"{x:.2f},{y:.2f},{'Female' if x < 5 else 'Male'}" for x, y in points]
    (tmp_path / "people.csv").write_text("\n".join(["x,y,sex", *lines]) + "\n")
    (tmp_path / "people.toml").write_text(SCHEMA)
    monkeypatch.chdir(tmp_path)
    return tmp_path
