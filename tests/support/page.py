"""The page in Chromium."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from support.shared import absent, require_module

PATIENCE_MS = 30_000
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
HTML = '<img src="x" onerror="document.title=1"><b>bold</b>'
# Each window would load Chromium's own address bar as two web pages, at twice the cost of ours.
# The flag replaces Playwright's, of which PaintHolding matters: it drops keys after a navigation.
UNUSED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess,"
    "PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,"
    "PreconnectToSearch,DestroyProfileOnBrowserClose,Translate"
)


@contextmanager
def chromium():
    require_module("playwright")
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or absent("chromium on the PATH")
    flags = ["--disable-gpu", f"--disable-features={UNUSED_FEATURES}"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=flags) as browser,
        real_keys_only(),
    ):
        yield browser


@contextmanager
def real_keys_only():
    """These set a value with no key event, so they pass on a form that nobody can type in."""
    from playwright.sync_api import ElementHandle, Frame, Keyboard, Locator, Page

    shortcuts = [(Keyboard, "insert_text"), (Locator, "clear")]
    for name in ("fill", "select_option", "set_input_files", "dispatch_event"):
        shortcuts += [(kind, name) for kind in (ElementHandle, Frame, Locator, Page)]
    refusal = AssertionError("Press real keys, with the helpers of support.page.")
    with ExitStack() as stack:
        for kind, name in shortcuts:
            stack.enter_context(patch.object(kind, name, side_effect=refusal))
        yield


def expect(actual):
    """Playwright's own, imported late so that the tests can be collected without it."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect(actual)


@contextmanager
def tab(browser, url, **options):
    """Fails if a script throws, the security policy refuses something, or a request leaves."""
    faults = []
    defaults = {"viewport": DESKTOP, "reduced_motion": "reduce"}
    with browser.new_context(base_url=url, **defaults | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda thrown: faults.append(thrown.error))
        context.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        context.on("request", lambda sent: url in sent.url or faults.append(sent.url))
        page = context.new_page()
        page.goto("/")
        yield page
    assert not faults


def window(page):
    """A second window on the same address. It shares no typed text and no key."""
    second = page.context.new_page()
    second.goto(page.url)
    return second


def reaches(page, status):
    expect(page.locator("#status")).to_contain_text(status)


def type_in(field, text):
    """Click the field and type over what it holds, a key at a time."""
    field.click()
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)
    expect(field).to_have_value(text)


def paste_in(field, text):
    """Put the text on the clipboard, and paste it over what the field holds."""
    field.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    field.click()
    field.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    field.press("ControlOrMeta+a")
    field.press("ControlOrMeta+v")
    expect(field).to_have_value(text)


def choose_file(page, path):
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files(path)


def ask(page, question, *options):
    type_in(page.get_by_label("Question", exact=True), question)
    for option in options:
        page.get_by_label(option).check()
    press(page, "Start consult")
    page.wait_for_url("**/?thread=*")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


class Gate:
    """Holds the model's replies to the requests that `when` picks, until it is opened."""

    def __init__(self, script, when):
        self.script, self.when = script, when
        self._opened = threading.Event()
        self.open = self._opened.set

    def __call__(self, body):
        if self.when(body):
            self._opened.wait(120)  # over many steps of a test, each with its own patience
        return self.script(body)
