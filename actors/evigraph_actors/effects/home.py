"""Where things are kept between runs."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(
        os.environ.get("EVIGRAPH_HOME") or platformdirs.user_data_dir("evigraph")
    ).absolute()
