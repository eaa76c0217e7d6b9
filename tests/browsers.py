"""Chromium and Firefox, through WebDriver and cut off from the network.

A test asks for `page`, an empty tab of Chromium. Under `@in_every_browser` it runs in Firefox too.
"""

import os
import shutil
import time

import pytest

PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), "chromedriver"),
    "firefox": (("firefox", "firefox-esr"), "geckodriver"),
}
CHROMIUM_FLAGS = (
    "--headless",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),  # which root needs
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # Starting a process for each tab, and drawing frames, are most of a test's cost.
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.keepProcessesAlive.web": 1,
    "dom.ipc.processPrelaunch.enabled": False,
    "layout.frame_rate": 20,
    "ui.prefersReducedMotion": 1,
}
REQUIRED = "DELTARULE_REQUIRE_BROWSERS"
"""With this variable set, a missing browser fails its tests, and does not skip them."""
PATIENCE = 120
"""Seconds until a wait fails. Only a broken page, and no busy machine, takes so long."""
LAPTOP, TABLET, PHONE = (1366, 768), (1024, 768), (390, 800)

in_every_browser = pytest.mark.parametrize("browser", PROGRAMS, indirect=True)


def launch(name):
    """Selenium is given both programs' paths, so that it downloads and reports nothing."""
    commands, driver_command = PROGRAMS[name]
    program = next(filter(None, map(shutil.which, commands)), None)
    driver = shutil.which(driver_command)
    if not (program and driver):
        stop = pytest.fail if os.environ.get(REQUIRED) else pytest.skip
        stop(f"needs {name} and {driver_command} on the PATH")
    from selenium import webdriver

    if name == "chromium":
        options = webdriver.ChromeOptions()
        for flag in CHROMIUM_FLAGS:
            options.add_argument(flag)
        start, service = webdriver.Chrome, webdriver.ChromeService(driver)
    else:
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        for preference, value in FIREFOX_PREFERENCES.items():
            options.set_preference(preference, value)
        start, service = webdriver.Firefox, webdriver.FirefoxService(driver)
    options.binary_location, options.enable_bidi = program, True
    started = start(options, service)
    started.command_executor.client_config.websocket_timeout = PATIENCE
    started.set_script_timeout(PATIENCE)
    return started


class Page:
    """What tests need beyond Selenium's own `driver`. Everything acts on the tab in front."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get(str(address))

    def new_tab(self, size=LAPTOP):
        self.driver.switch_to.new_window("tab")
        self.resize(*size)
        return self.driver.current_window_handle

    def resize(self, width, height):
        """Set the size of the page itself, which may be narrower than any window."""
        tab, size = self.driver.current_window_handle, {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=tab, viewport=size)
        self.until(lambda: self.evaluate("[innerWidth, innerHeight]") == [width, height])

    def evaluate(self, expression, *arguments):
        """The value of a JavaScript expression, or of its promise. It may use `arguments`."""
        return self.driver.execute_script(f"return ({expression})", *arguments)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector):
        """The first element that matches, once there is one."""
        return self.until(lambda: self.all(selector), selector)[0]

    def until(self, condition, what="a condition"):
        """The first true value of `condition()`."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            time.sleep(0.05)
        return value

    def requests(self):
        """The address of everything that the document has asked for, with or without success."""
        return self.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")

    def use_print_styles(self):
        """Lay the tab out as for paper. Chromium only; both browsers have `driver.print_page`."""
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})


@pytest.fixture(scope="session")
def running_browsers():
    running = {}
    yield running
    for driver in running.values():
        driver.quit()


@pytest.fixture
def browser(request, running_browsers):
    """Selenium's driver. Each browser starts once a process, since that is most of the cost."""
    name = getattr(request, "param", "chromium")
    if name not in running_browsers:
        running_browsers[name] = launch(name)
    return running_browsers[name]


@pytest.fixture
def page(browser):
    """A tab that fails the test if a script breaks or writes to the console."""
    home, problems = browser.current_window_handle, []
    errors = browser.script.add_javascript_error_handler(problems.append)
    messages = browser.script.add_console_message_handler(problems.append)
    page = Page(browser)
    page.new_tab()
    yield page
    for tab in set(browser.window_handles) - {home}:
        browser.switch_to.window(tab)
        browser.close()
    browser.switch_to.window(home)
    browser.script.remove_javascript_error_handler(errors)
    browser.script.remove_console_message_handler(messages)
    assert not problems
