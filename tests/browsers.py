"""Real browsers, without a window. Each downloads to its folder, and its pages draw their seeds from a row."""

import os
import shutil

import pytest
from selenium import webdriver

_SEEDS_IN_A_ROW = "() => { let seed = 1000; crypto.getRandomValues = (array) => array.fill(seed++); }"


def open_browser(folder, name="chromium", scripts=True):
    return {"chromium": Chromium, "firefox": Firefox}[name](folder, scripts)


class Chromium(webdriver.Chrome):
    def __init__(self, folder, scripts):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium and driver):
            pytest.skip("needs chromium and chromedriver on PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        quiet = "headless disable-gpu disable-quic no-first-run disable-sync"
        quiet += " disable-background-networking disable-component-update"
        for flag in [*quiet.split(), f"user-data-dir={folder / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(options, webdriver.ChromeService(driver))
        self.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": f"({_SEEDS_IN_A_ROW})()"})
        self.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})

    @property
    def errors(self):
        return self.get_log("browser")

    def run(self, code):
        self.execute_script(code)

    def be_a_phone(self, width, height):
        screen = {"width": width, "height": height, "deviceScaleFactor": 2, "mobile": True}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


class Firefox(webdriver.Firefox):
    """It is opened only on request, so its absence is a failure."""

    def __init__(self, folder, scripts):
        firefox, driver = shutil.which("firefox"), shutil.which("geckodriver")
        assert firefox and driver, "needs firefox and geckodriver on PATH"
        options = webdriver.FirefoxOptions()
        options.binary_location, options.enable_bidi = firefox, True
        options.add_argument("-headless")
        options.preferences.update({"browser.download.folderList": 2, "browser.download.dir": str(folder)})
        options.preferences.update({"javascript.enabled": scripts, "ui.useOverlayScrollbars": 1})
        super().__init__(options, webdriver.FirefoxService(driver))
        self.errors = []
        self.script.add_javascript_error_handler(self.errors.append)
        self.script.pin(_SEEDS_IN_A_ROW)

    def run(self, code):
        """Among the page's own variables, which `execute_script` cannot set here."""
        self.script.execute(f"() => {{ {code} }}")

    def be_a_phone(self, width, height):
        size = {"width": width, "height": height}
        self.browsing_context.set_viewport(context=self.current_window_handle, viewport=size)
