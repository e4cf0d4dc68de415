"""The embedded model. It runs in a child process, so that it can be stopped at any moment."""

import importlib.util
import os
import platform
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import msgspec

from evigraph_actors.effects.models.weights import download, on_disk
from evigraph_events.effects import Prompt
from evigraph_events.errors import InputError, UnavailableError

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"

Completion = tuple[str, int, int, bool]
"""The text, the tokens of the prompt and of the text, and whether the text was cut off."""


def check_local(name: str, offline: bool) -> None:
    """Refuse a model that cannot run here, without loading or downloading it."""
    source = name.removeprefix("local/")
    if importlib.util.find_spec("mistralrs") is None:
        raise InputError(
            f"{name} needs the mistralrs package, which is not installed. It is built for Linux "
            f"(x86-64, ARM64) and Apple silicon, and this is {platform.system()} on "
            f"{platform.machine()}. Install it, or give another --model, such as ollama/NAME"
        )
    try:
        if on_disk(source):
            return
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{name} is neither a model's folder nor a hub id like owner/name"
        ) from error
    if Path(source).expanduser().is_dir():
        raise InputError(
            f"{name}: the folder needs config.json, tokenizer.json, tokenizer_config.json and "
            "safetensors weights"
        )
    if offline:
        raise InputError(f"{name} is not downloaded yet; run once without --offline")


class LocalModel:
    """Downloaded and loaded at its first call. It answers one call at a time, greedily."""

    def __init__(self, name: str, offline: bool) -> None:
        self.name = name
        self.offline = offline
        self._process: subprocess.Popen[bytes] | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._calling = threading.Lock()
        self._starting = threading.Lock()

    def complete(self, prompt: Prompt, max_tokens: int) -> Completion:
        call = msgspec.structs.asdict(prompt) | {"max_tokens": max_tokens}
        with self._calling:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(msgspec.json.encode(call) + b"\n")
                process.stdin.flush()
                return msgspec.json.decode(process.stdout.readline(), type=Completion)
            except (OSError, ValueError) as error:
                raise UnavailableError(f"{self.name} stopped: {self._cause(process)}") from error

    def close(self) -> None:
        """End the model now. A call that is in progress on another thread fails."""
        with self._starting:
            self._log.close()
            if self._process:
                self._process.kill()
                self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        check_local(self.name, self.offline)
        source = self.name.removeprefix("local/")
        folder = on_disk(source) or download(source)
        with self._starting:
            if self._log.closed:
                raise UnavailableError(f"{self.name} was closed")
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("local_runtime.py"), folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=os.environ | {"HF_HUB_OFFLINE": "1", "RUST_BACKTRACE": "0"},
            )
            return self._process

    def _cause(self, process: "subprocess.Popen[bytes]") -> str:
        code = process.wait()
        with self._starting:
            self._process = None
            if self._log.closed:
                return "it was closed"
            if code < 0:
                return f"signal {-code} ended it, as happens when memory runs out (it needs 7 GB)"
            self._log.seek(0)
            return self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
