"""A participant with a keyboard and fingers, who knows only what the page was sent."""

from experiment.lab import target, trials_of

SMALL = (480, 270)
"""Drawing is most of a test's cost."""
ENTER, LEFT, RIGHT = "\ue006", "\ue012", "\ue014"  # as WebDriver spells them

WAIT = """new Promise((resolve) => {
    const look = () => document.querySelector(arguments[0]) && resolve(observer.disconnect());
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, attributes: true, childList: true });
    look();
})"""
STOP_CLOCK = """(() => {
    window.clock = Math.ceil(performance.now());
    window.performance.now = () => window.clock;
    Object.defineProperty(window.Event.prototype, "timeStamp", { get: () => window.clock });
})()"""
PLACE = """(({ x, y, width }) => [x + arguments[0] * width, y + arguments[1] * width])(
    document.getElementById("stage").getBoundingClientRect())"""


class Player:
    def __init__(self, page, server, label, until=None, learning_rate=0.5, size=SMALL):
        """With `until`, a script has played up to that screen before the link is opened."""
        self.page, self.server, self.label = page, server, label
        self.link, self.learning_rate, self.size = server.link(label, until), learning_rate, size
        self.placed, self.fingers = {}, {}
        self.is_chromium = page.driver.name != "firefox"
        self.open()

    def trials(self):
        return trials_of(self.server.folder, self.label)

    def close(self):
        self.page.driver.close()
        self.page.driver.switch_to.window(self.page.driver.window_handles[0])
        self.wait_until_out_of_sight()

    def wait_until_out_of_sight(self):
        self.page.until(lambda: not self.server.people()[self.label]["in_sight"])

    def open(self):
        """Open the link in a new tab."""
        self.tab = self.page.new_tab(self.size)
        self.page.open(self.link)

    def wait(self, selector):
        self.page.evaluate(WAIT, selector)

    def screen(self):
        """Wait until the page takes input, or has ended."""
        self.wait("body[data-ready], body[data-screen=end]")
        return self.server.screen_of(self.label)

    def shown(self):
        return self.page.evaluate("document.body.dataset.screen")

    def text(self, selector="#words"):
        return self.page.evaluate("document.querySelector(arguments[0]).textContent", selector)

    def position(self):
        value = self.page.evaluate("marker.getAttribute('aria-valuenow')")
        return value and int(value)

    def stop_clock(self):
        """From now on the page's time passes only by `pass_time`, however busy the machine is."""
        self.page.evaluate(STOP_CLOCK)

    def pass_time(self, seconds):
        """Returns when the page has drawn a frame at the new time."""
        self.page.evaluate(
            "new Promise((end) => { window.clock += arguments[0]; requestAnimationFrame(end); })",
            seconds * 1000,
        )

    def press(self, keys, ways=("keyDown", "keyUp")):
        actions = [{"type": way, "value": key} for key in keys for way in ways]
        self._perform({"type": "key", "id": "keyboard", "actions": actions})

    def send_key(self, key, code, **details):
        """A key as another layout sends it, or as it repeats. Chromium only."""
        for way in ("keyDown",) if details else ("keyDown", "keyUp"):
            event = {"type": way, "key": key, "code": code} | details
            self.page.driver.execute_cdp_cmd("Input.dispatchKeyEvent", event)

    def at(self, x, y):
        """A point of the stage, which is 1600 by 900."""
        return self.page.evaluate(PLACE, x / 1600, y / 1600)

    def button(self, action):
        box = self.page.find(f"[data-action={action}]").rect
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def touch(self, finger, point):
        """Put a finger down, or slide it there. It stays until it is lifted."""
        is_down = finger in self.fingers
        x, y = map(round, point)
        self.fingers[finger] = {"id": finger, "x": x, "y": y}
        move = {"type": "pointerMove", "x": x, "y": y, "duration": 0}
        if is_down:
            self._with_finger(finger, "touchMove", move)
        else:
            self._with_finger(finger, "touchStart", move, {"type": "pointerDown", "button": 0})

    def lift(self, finger):
        self._with_finger(finger, "touchEnd", {"type": "pointerUp", "button": 0})
        del self.fingers[finger]

    def tap(self, point, finger=9):
        self.touch(finger, point)
        self.lift(finger)

    def _with_finger(self, finger, event, *actions):
        if self.is_chromium:  # whose WebDriver lifts all fingers at the end of each command
            points = [self.fingers[finger]] if event == "touchEnd" else [*self.fingers.values()]
            touch = {"type": event, "touchPoints": points}
            self.page.driver.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
        else:
            kind = {"type": "pointer", "parameters": {"pointerType": "touch"}}
            self._perform(kind | {"id": f"finger {finger}", "actions": actions})

    def _perform(self, source):
        self.page.driver.execute("actions", {"actions": [source]})

    def steer(self, goal, fast_step):
        while gap := round(goal) - self.position():
            fast, slow = divmod(abs(gap), fast_step)
            self.press(("j" * fast + "h" * slow) if gap > 0 else ("f" * fast + "g" * slow))

    def wait_to_leave(self, screen):
        self.wait(f"body:not([data-step='{screen['step']}'])")

    def go_on(self):
        """Answer the question whether one is ready."""
        self.wait("body[data-screen=resume][data-ready]")
        self.press(" ")

    def act(self, screen):
        if screen["kind"] == "aim":
            self.placed[screen["step"]] = target(screen, self.learning_rate)
            self.steer(self.placed[screen["step"]], 6)
        elif screen["kind"] == "rate":
            self.press("h")
            self.steer(44 if screen["about"] == "effort" else 57, 2)
        elif screen["kind"] in ("press", "drop", "flight") and self.shown() == "resume":
            return self.go_on()
        self.press(" " * (4 if screen["kind"] == "press" else 1))
        if screen["kind"] == "press":
            self.pass_time(60)
        self.wait_to_leave(screen)

    def play(self, until=lambda screen: False):
        """The effort task needs `stop_clock` first."""
        while (screen := self.screen())["kind"] != "end" and not until(screen):
            self.act(screen)
        return screen
