"""Headless Chromium, as the browser tests and the benchmark drive it."""
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--window-size=1280,900"]


class Browser:
    """Finds things by the words that a user sees, and waits for them to be there."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Chromium's sandbox does not start for root.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options=options,
                                       service=Service(shutil.which("chromedriver")))

    def until(self, condition):
        wait = WebDriverWait(self.driver, 60, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="body"):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join()",
            selector)

    def see(self, words, within="body"):
        self.until(lambda: words in self.text(within))

    def on(self, path, act):
        self.until(lambda: act(self.driver.find_element(By.XPATH, path)) or True)

    def click(self, words, within=""):
        self.on(f"{within}//*[self::a or self::button][normalize-space()='{words}']"
                "[not(@disabled)]", lambda element: element.click())

    def type(self, label, text):
        def replace(field):
            self.driver.execute_script("arguments[0].select()", field)
            field.send_keys(text)
        self.on(f"//label[span='{label}']/*[2] | //input[@aria-label='{label}']", replace)

    def choose(self, label, words):
        self.on(f"(//select[@aria-label='{label}'])[last()]",
                lambda element: Select(element).select_by_visible_text(words))

    def errors(self):
        """What the console has had since the last call, but for replies that were refusals."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]
