"""Real browsers, without a window."""

import os
import shutil

import pytest
from selenium import webdriver

_SEEDS_IN_A_ROW = "() => { let seed = 1000; crypto.getRandomValues = (array) => array.fill(seed++); }"


def open_browser(folder, name="chromium", scripts=True):
    """It downloads to `folder`, and lists in `errors` what its pages log or throw."""
    browser = (_chromium if name == "chromium" else _firefox)(folder, scripts)
    browser.errors = []
    browser.script.add_console_message_handler(browser.errors.append)
    browser.script.add_javascript_error_handler(browser.errors.append)
    browser.script.pin(_SEEDS_IN_A_ROW)
    return browser


def _chromium(folder, scripts):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = chromium, True
    quiet = "headless disable-gpu disable-quic no-first-run disable-sync"
    quiet += " disable-background-networking disable-component-update"
    for flag in [*quiet.split(), f"user-data-dir={folder / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    preferences = {"download.default_directory": str(folder)}
    preferences["profile.managed_default_content_settings.javascript"] = 1 if scripts else 2
    options.add_experimental_option("prefs", preferences)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(folder, scripts):
    """It is only opened on request, so its absence is a failure."""
    firefox, driver = os.environ.get("FIREFOX") or shutil.which("firefox"), shutil.which("geckodriver")
    assert firefox and driver, "needs firefox and geckodriver on PATH"
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = firefox, True
    options.add_argument("-headless")
    options.preferences.update({"browser.download.folderList": 2, "browser.download.dir": str(folder)})
    options.set_preference("javascript.enabled", scripts)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))
