"""Headless Chromium on a built page, which a server of its own holds on the loopback address."""

import base64
import contextlib
import functools
import http.server
import json
import threading

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PRELUDE = """
const { load } = await import("./spkv.js");
const spkv = await load("spkv.wasm");
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const audio = (text) => Float32Array.from(new Int16Array(bytes(text).buffer), (x) => x / 32768);
const enrol = (takes, setup = {}) => {
  const enrollment = spkv.enrollment({ rate: 16000, ...setup });
  for (const take of takes) {
    enrollment.feed(take);
    enrollment.endTake();
  }
  const voiceprint = enrollment.finish();
  enrollment.free();
  return voiceprint;
};
const decide = (voiceprint, samples, setup = {}) => {
  const session = spkv.session({ rate: 16000, ...setup });
  session.feed(samples);
  session.finish();
  const result = session.verify(voiceprint);
  session.free();
  return result;
};
"""


def as_base64(data):
    return base64.b64encode(data).decode()


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(f"{self.command} {self.path}")


class Browser(webdriver.Chrome):
    def run(self, body, **values):
        """Runs JavaScript after PRELUDE, with these variables. Bytes arrive as Base64."""
        given = json.loads(json.dumps([*values.values()], default=as_base64))
        function = f"async ({', '.join(values)}) => {{{PRELUDE}{body}}}"
        return self.execute_script(f"return ({function})(...arguments)", *given)


@contextlib.contextmanager
def opened(build, *switches):
    handler = functools.partial(Handler, directory=build / "lib/browser")
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start for root, as in a container.
    for switch in ("headless", "no-sandbox", "window-size=720,760", *switches):
        options.add_argument(f"--{switch}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with Browser(service=Service("/usr/bin/chromedriver"), options=options) as browser:
                browser.requests = server.requests
                browser.set_script_timeout(300)
                browser.get(f"http://127.0.0.1:{server.server_port}/")
                yield browser
        finally:
            server.shutdown()
