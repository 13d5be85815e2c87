"""The stock Firefox, driven by Mozilla's Marionette. Playwright fails on the ESR release."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.support.live import eventually

PATIENCE_S = 120
PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox writes in the profile
    "browser.download.folderList": 2,  # browser.download.dir
    "browser.download.alwaysOpenPanel": False,
    "dom.ipc.processPrelaunch.enabled": False,
    # Marionette turns off updates, experiments and safe browsing. These stop the rest of Firefox's traffic.
    "network.dns.disabled": True,  # the server's address is a number, so it needs no lookup
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.server": "",
}
# The page is still loading, or has just replaced the element.
NOT_YET = (
    errors.NoSuchElementException,
    errors.StaleElementException,
    errors.ElementNotInteractableException,
)
NOTE_FAULTS = """
    window.faults = [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
        window.addEventListener(type, (event) =>
            window.faults.push(`${type}: ${event.message ?? event.reason ?? event.violatedDirective}`));
    }
"""


@contextmanager
def launch(program, folder):
    """A headless Firefox that keeps its profile, log and downloads in `folder`."""
    (profile := folder / "profile").mkdir()
    (downloads := folder / "downloads").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank"]
    env = os.environ | {"HOME": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1"}
    log, port_file = folder / "firefox.log", profile / "MarionetteActivePort"

    def port():
        assert process.poll() is None, log.read_text()
        return port_file.exists() and port_file.read_text().strip()

    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        process = stack.enter_context(
            subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
        )
        stack.callback(os.killpg, process.pid, signal.SIGKILL)
        driver = Marionette(port=eventually(port, PATIENCE_S))
        stack.callback(driver.cleanup)
        driver.start_session()
        yield Firefox(driver, downloads)


def labelled(label):
    return f"//*[@id = //label[starts-with(normalize-space(), '{label}')]/@for]"


class Firefox:
    """Finds elements by XPath. Each step waits until the page is ready for it."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, url):
        self.driver.navigate(url)
        self.run(NOTE_FAULTS)

    def faults(self):
        """The uncaught errors and violations of the policy since `open`."""
        return self.run("return window.faults")

    def run(self, script):
        return self.driver.execute_script(script, sandbox=None)

    def until(self, condition, what):
        try:
            return Wait(self.driver, PATIENCE_S, 0.2, NOT_YET).until(lambda _: condition())
        except errors.TimeoutException as error:
            shown = self.run("return document.body.innerText")
            raise AssertionError(f"Waited for {what}. Faults: {self.faults()}. Page:\n{shown}") from error

    def act(self, xpath, action):
        self.until(lambda: action(self.driver.find_element(By.XPATH, xpath)) or True, xpath)

    def has(self, xpath):
        self.until(lambda: self.driver.find_elements(By.XPATH, xpath), xpath)

    def see(self, text, xpath="//main"):
        self.until(lambda: text in self.driver.find_element(By.XPATH, xpath).text, f"{text!r} in {xpath}")

    def type(self, xpath, *keys):
        self.act(xpath, lambda element: element.send_keys(*keys))

    def click(self, xpath):
        self.act(xpath, lambda element: element.click())

    def press(self, name):
        """By keyboard, since a click can miss while the page is still growing."""
        self.type(f"//*[self::button or self::a][normalize-space() = '{name}']", Keys.ENTER)

    def choose(self, label, value):
        self.click(f"{labelled(label)}//option[@value = '{value}']")

    def saved(self, pattern):
        """Firefox holds the name with an empty file, and replaces it when the download is whole."""

        def content():
            return "".join(file.read_text("utf-8-sig") for file in self.downloads.glob(pattern))

        return self.until(content, f"the download of {pattern}")
