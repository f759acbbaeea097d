"""Driving the play page, served or exported."""

import http.client
import json
from contextlib import closing

from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from zero.runtime.server import Server

_OPEN = ":is(.cell, #others button)[aria-disabled=false]"


def serving(app, host="127.0.0.1"):
    return closing(Server(app, host, 0))


def send(server, path, body=None, headers=(), host="127.0.0.1"):
    """The status and the text of the reply. With a body, it is a POST."""
    with closing(http.client.HTTPConnection(host, server.port)) as connection:
        headers = {"Content-Type": "application/json"} | dict(headers)
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def ask(app, route, **question):
    """As the page does."""
    with serving(app) as server:
        return json.loads(send(server, f"/api/{route}", json.dumps(question) if question else None)[1])


class Page:
    def __init__(self, browser, address):
        self.browser = browser
        browser.get(address)

    def all(self, selector):
        """Once the page has stopped thinking."""
        idle = WebDriverWait(self.browser, 120, 0.01)
        idle.until(lambda browser: browser.find_elements("css selector", "[aria-busy=false]"))
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def text(self, selector):
        return self.one(selector).text

    def cell(self, name):
        return self.one(f"[aria-label='{name}']")

    def cells(self, selector):
        return {each.get_attribute("aria-label") for each in self.all(selector)}

    def click(self, button):
        """Never as the second half of a double click."""
        self.browser.run("lastClick = {}")
        (self.one(button) if isinstance(button, str) else button).click()

    def click_quickly(self, button, count):
        """As the count-th of a row of clicks."""
        click = "arguments[0].dispatchEvent(new MouseEvent('click', {bubbles: true, detail: arguments[1]}))"
        self.browser.execute_script(click, button, count)

    def play(self, name):
        self.click(self.cell(name))

    def choose(self, selector, index):
        Select(self.one(selector)).select_by_index(index)

    def stones(self):
        return len(self.all(".seat0")), len(self.all(".seat1"))

    def moves(self):
        return self.text("#moves").removeprefix("Moves: ")

    def set_up(self, position, seat=0):
        """As if those moves had been played, by two sides in turn."""
        line = [{"move": move, "seat": ply % 2} for ply, move in enumerate(position.split())]
        self.all("main")
        self.browser.run(f"game = {json.dumps({'seed': 0, 'seat': seat, 'line': line})}; advance()")

    def play_to_the_end(self):
        for _ in range(300):
            if not self.text("#status").endswith("Your move."):
                return
            buttons = self.all("#others [aria-disabled=false]:not([value=pass])")
            self.click((buttons or self.all(".target") or self.all(_OPEN))[0])
        raise AssertionError("the game does not end")
