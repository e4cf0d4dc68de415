"""Where an embedded model's files are, and their download into the Hugging Face cache."""

import json
from pathlib import Path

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

    try:
        return Path(snapshot_download(hub_id, allow_patterns=_NEEDED))
    # The hub's client raises its HTTP library's errors as well as its own.
    except Exception as error:
        raise UnavailableError(
            f"could not download {hub_id}: {str(error).partition(chr(10))[0]} Check the name and "
            "the connection, then resume"
        ) from error
