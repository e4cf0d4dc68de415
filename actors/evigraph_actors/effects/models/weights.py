"""Where an embedded model's files are, and their download into the Hugging Face cache."""

import json
import sys
from pathlib import Path
from typing import Any

from evigraph_events.errors import UnavailableError

# Repositories also hold ONNX exports and training logs, several times the size of these.
_NEEDED = ["model*.safetensors", "model*.json", "*config.json", "tokenizer*", "chat_template.*"]


def on_disk(source: str) -> Path | None:
    """The complete folder of a model, given as a folder or a hub id. It uses no network."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(source, "config.json")
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else []
    needed = {
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        *(shards or ["model.safetensors"]),
    }
    return folder.absolute() if all((folder / name).is_file() for name in needed) else None


def download(hub_id: str) -> Path:
    """Fetch what is missing, with a progress bar on stderr."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Of the hub's three bars, the one for bytes on disk, on the line below a run's status."""

        def __init__(self, *args: Any, **options: Any) -> None:
            # A live status redirects sys.stderr, and would print each update as a new line.
            is_terminal = bool(sys.__stderr__ and sys.__stderr__.isatty())
            is_wanted = options.get("name") == "huggingface_hub.snapshot_download"
            options |= {
                "desc": f"Downloading {hub_id.partition('/')[2]}",
                "disable": not (is_wanted and options.get("unit") == "B"),
                "file": sys.__stderr__,
                "position": int(is_terminal),
                "mininterval": 0.2 if is_terminal else 10,
                "leave": False,
            }
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        def set_description(self, *_: Any, **__: Any) -> None:
            """The hub renames a bar when it is done, and never closes it."""
            self.close()

    try:
        return Path(snapshot_download(hub_id, allow_patterns=_NEEDED, tqdm_class=Bar))
    # The hub's client raises its HTTP library's errors as well as its own.
    except Exception as error:
        raise UnavailableError(
            f"could not download {hub_id}: {str(error).partition(chr(10))[0]} Check the name and "
            "the connection, then resume"
        ) from error
