"""Stock Chromium and Firefox, driven over WebDriver BiDi. They can reach nothing but loopback."""

import base64
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from websockets.sync.client import connect

# Firefox speaks the protocol itself, and Chromium through its driver.
BROWSERS = {
    "chromium": shutil.which("chromedriver"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
_CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}
_KEYS = {
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
}
_MIDDLE = """(selector, text, nth) => {
    const all = [...document.querySelectorAll(selector)];
    const node = all.filter((each) => each.textContent.includes(text)).at(nth);
    if (!node) throw new Error(`no ${selector} with "${text}"`);
    const middle = () => {
        const { x, y, width, height } = node.getClientRects()[0];
        return [Math.round(x + width / 2), Math.round(y + height / 2)];
    };
    const isInSight = () => node.contains(document.elementFromPoint(...middle()));
    if (!isInSight()) node.scrollIntoView({ block: "center", inline: "center" });
    if (!isInSight()) throw new Error(`${selector} is covered`);
    return middle();
}"""
_PATIENCE = 60


class BrowserError(Exception):
    pass


class Page:
    """One tab. Clicks and keys are real input, and elements are named by CSS selectors."""

    def __init__(self, socket, capabilities):
        self._socket, self._ids = socket, itertools.count()
        self.faults = []
        """Each script's error, dialog, and request that left the machine."""
        self._send("session.new", capabilities={"alwaysMatch": capabilities})
        self.context = self._send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "browsingContext.userPromptOpened", "network.beforeRequestSent"]
        self._send("session.subscribe", events=events, contexts=[self.context])

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_PATIENCE))).get("id") != number:
            if _is_fault(message):
                self.faults.append(message["params"])
        if message["type"] == "error":
            raise BrowserError(f"{method}: {message['message']}")
        return message["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self.context, viewport=size)
        self.painted()

    def run(self, function, *arguments, context=None):
        """Calls a JavaScript function in the page. Arguments and result travel as JSON."""
        call = f"({function})(...{json.dumps(arguments)})"
        found = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await {call}) ?? null))()",
            target={"context": context or self.context},
            awaitPromise=True,
        )
        if found["type"] == "exception":
            raise BrowserError(found["exceptionDetails"]["text"])
        return json.loads(found["result"]["value"])

    def frame(self):
        """The context of the page's one frame."""
        tree = self._send("browsingContext.getTree", root=self.context)
        return tree["contexts"][0]["children"][0]["context"]

    def painted(self):
        self.run("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def texts(self, selector):
        read = "(selector) => [...document.querySelectorAll(selector)].map((x) => x.textContent)"
        return self.run(read, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def wait_for(self, selector, text):
        until(lambda: any(text in each for each in self.texts(selector)))

    def click(self, selector, text="", nth=0):
        x, y = self.run(_MIDDLE, selector, text, nth)
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def press(self, *keys):
        strokes = itertools.product(keys, ["keyDown", "keyUp"])
        self._act("key", [{"type": kind, "value": _KEYS.get(key, key)} for key, kind in strokes])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self.context, actions=[source])

    def screenshot(self, path):
        taken = self._send("browsingContext.captureScreenshot", context=self.context)
        Path(path).write_bytes(base64.b64decode(taken["data"]))


def _is_fault(message):
    params = message.get("params", {})
    match message.get("method"):
        case "network.beforeRequestSent":
            own = ("file:", "data:", "about:", "http://127.0.0.1:")
            return not params["request"]["url"].startswith(own)
        case "log.entryAdded":
            return params["level"] == "error"
    return message["type"] == "event"


def until(find):
    """What `find` returns, once that is something."""
    deadline = time.monotonic() + _PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "the browser took too long"
        time.sleep(0.05)
    return found


@contextmanager
def browser_page(name):
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        command, capabilities = [BROWSERS[name]], {}
        if name == "firefox":
            lines = (f"user_pref({json.dumps(x)[1:-1]});" for x in _FIREFOX_PREFERENCES.items())
            (home / "user.js").write_text("\n".join(lines))
            command += ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port=0"]
        else:
            command += ["--port=0"]
            capabilities = {"goog:chromeOptions": {"args": _CHROMIUM_FLAGS}}
        log = stack.enter_context((home / "output").open("w"))
        variables = os.environ | {"HOME": str(home), "TMPDIR": str(home)}
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, env=variables)
        stack.callback(_end, process)
        listening = r"(?:successfully on port |listening on ws://127\.0\.0\.1:)(\d+)\D"
        port = until(lambda: re.search(listening, (home / "output").read_text()))[1]
        address = f"ws://127.0.0.1:{port}/session"
        socket = stack.enter_context(
            connect(address, proxy=None, max_size=None, ping_interval=None)
        )
        yield Page(socket, capabilities)


def _end(process):
    for each in [*process.children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()
