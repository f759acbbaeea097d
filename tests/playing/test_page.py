"""The play page in a browser."""

import re
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from browsers import open_browser
from helpers import DEAD_STONE, EXAMPLES, ZERO, zero
from pages import Page, serving
from zero.playing.agent import load_agent
from zero.playing.web import make_app

pytestmark = pytest.mark.slow


@pytest.fixture
def open_page(browser, registry):
    with ExitStack() as stack:

        def open_page(game, agent="random"):
            server = stack.enter_context(serving(make_app(load_agent(registry, agent, game))))
            return Page(browser, f"http://127.0.0.1:{server.port}/")

        yield open_page


def saved_record(page, name):
    page.click("#save")
    WebDriverWait(page.browser, 20, 0.02).until(lambda _: Path(name).exists() and Path(name).read_text())
    return Path(name).read_text()


def test_a_whole_game_on_a_phone(trained, browser):
    command = [*ZERO, "play", "first", "--web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = server.stdout.readline() + server.stdout.readline()
            play_a_game(Page(browser, re.search(r"http://127\.0\.0\.1:\d+/", said)[0]))
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


def play_a_game(page):
    browser = page.browser
    page.browser.be_a_phone(360, 640)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360 and page.stones() == (0, 0)
    page.play("b2")
    assert page.stones() == (1, 1) and "chances at" in page.text("#chances")
    page.click("#hint")
    (hinted,) = page.cells(".hinted")
    assert page.text("#message") == f"Hint: {hinted}"
    page.click("#heat")
    assert 95 <= sum(int(cell.text[:-1] or 0) for cell in page.all(".cell")) <= 105
    page.click("#undo")
    assert page.stones() == (0, 0) and not page.all(".hinted") and page.all("#undo[aria-disabled=true]")

    levels = [each.text for each in page.all("#agent option") if not each.text.startswith("rung:")]
    labels = [re.fullmatch(r"first@(\d): Elo .+, \S+ of training", each) for each in levels]
    assert [label[1] for label in labels] == ["1", "2", "4"]
    page.choose("#agent", 0)
    page.choose("#seat", 1)
    assert page.stones() == (1, 0) and page.text("#label").startswith("first@1")
    page.play_to_the_end()
    Path("game").write_text(page.moves())
    own = zero("analyze", "first", "--positions", "game", "--json").json[0]["result"][1]
    assert page.text("#status").startswith({1: "You win", 0: "A draw", -1: "You lose"}[own])

    fetched = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(address.startswith(browser.current_url) for address in fetched) and not browser.errors


def test_no_game_is_lost_to_a_reload_a_new_game_or_a_change_of_seats(open_page):
    page = open_page("tictactoe")
    page.play("b2")
    moves = page.moves()
    page.browser.refresh()
    assert page.moves() == moves and page.stones() == (1, 1)
    page.click("#again")
    page.click("#again")
    assert page.stones() == (0, 0)
    page.browser.refresh()
    page.click("#back")
    assert page.moves() == moves

    def change_seat(answer, seat=1):
        page.choose("#seat", seat)
        assert page.one("#change").is_displayed()
        page.click(f"#change [value='{answer}']")

    def wait_for(condition):
        WebDriverWait(page.browser, 20, 0.02).until(lambda _: condition())

    change_seat("")
    wait_for(lambda: page.one("#seat").get_property("value") == "0")
    assert page.moves() == moves
    change_seat("swap")
    wait_for(lambda: page.stones() == (2, 1))
    change_seat("new", seat=0)
    wait_for(lambda: page.stones() == (0, 0))
    page.click("#back")
    assert page.moves().startswith(moves) and page.one("#seat").get_property("value") == "1"


def test_a_double_click_is_one_move_and_a_failed_request_can_be_made_again(open_page):
    page = open_page("connect4")
    column = page.cell("4, row 6")
    for count, button in ((1, column), (2, column), (3, page.one("#undo"))):  # the agent answers in between
        page.click_quickly(button, count)
        assert page.stones() == (1, 1)
    unreachable = "(url, how) => working(url.endsWith('move') ? 'data:' : url, how)"
    page.browser.run(f"window.working = fetch.bind(window); window.fetch = {unreachable}")
    page.click(column)
    assert page.stones() == (2, 1) and "still running?" in page.text("#status")
    page.browser.run("window.fetch = working")
    page.click("#retry")
    assert page.stones() == (2, 2) and not page.one("#retry").is_displayed()
    ratings = [int(each.text.rpartition("Elo ")[2]) for each in page.all("#agent optgroup option")]
    assert len(ratings) > 10 and ratings == sorted(ratings)
    page.choose("#agent", 1)
    page.click(column)
    assert page.stones() == (3, 3) and page.text("#label").startswith("rung:1: Elo")
    page.choose("#agent", 8)
    assert re.fullmatch(r"It is expected to beat .+ in about \d games of 10\.", page.text("#beats"))


def test_caro_shows_its_opening_rule_and_the_winning_line_and_fits_a_phone_held_sideways(open_page):
    page = open_page("caro")
    page.browser.be_a_phone(740, 360)
    box = page.browser.execute_script("return document.getElementById('board').getBoundingClientRect()")
    assert box["top"] >= 0 and box["height"] > 300 and box["bottom"] <= 360 and box["right"] < 500
    assert "starts in the centre" in page.text("#note") and len(page.all(".barred")) == 80
    page.set_up("e5 a1")
    assert len(page.all(".barred")) == 24
    page.click("#hint")
    page.play("f5")
    assert "at least 3 rows or columns" in page.text("#message") and page.stones() == (1, 1)

    page.set_up("e5 a1 h5 a2 f5 a3 g5 b1")
    page.one("#title").click()  # so that Tab leads to the board, where f5 was last
    ActionChains(page.browser).send_keys(
        Keys.TAB, Keys.UP, Keys.UP, Keys.RIGHT, Keys.DOWN, Keys.LEFT, Keys.ENTER
    ).perform()
    assert page.moves().split()[8] == "f6" and page.stones() == (5, 5)
    assert page.browser.switch_to.active_element.get_attribute("aria-label") == "f6"
    page.set_up("e5 a1 h5 a2 f5 a3 g5 b1")
    page.play("d5")
    assert page.cells(".winning") == {"d5", "e5", "f5", "g5", "h5"} and page.text("#status") == "You win: 5 in a row."
    assert "RE[B+]" in saved_record(page, "caro.sgf")
    reviewed = zero("analyze", "random", "--game=caro", "--positions=caro.sgf", "--json").json
    assert reviewed[-1]["position"] == page.moves()


def test_go_explains_ko_and_lets_the_player_correct_the_dead_stones_or_play_on(open_page):
    page = open_page("go7")
    page.set_up("D5 F6 E6 G5 E4 F4 F5 E5")
    page.play("F5")
    assert page.text("#message").startswith("You cannot play F5. It is ko") and page.cells(".barred") == {"F5"}
    page.set_up("D4 A2 D5 B1")
    page.play("A1")
    assert "suicide" in page.text("#message")

    page.set_up(DEAD_STONE)
    page.click("[value=pass]")
    assert page.text("#status") == "You win: Black has 35 points, and White 14 and 7.5 of komi, so Black leads by 13.5."
    assert page.cells(".dead") == {"B4"}
    page.play("B4")
    page.browser.refresh()
    assert re.fullmatch(r"You lose: .* White leads by 12\.5\.", page.text("#status")) and not page.all(".dead")
    assert "KM[7.5]RU[Chinese]PB[You]PW[random]RE[W+12.5]" in saved_record(page, "go7.sgf")
    page.click("#resume")
    assert page.moves() == DEAD_STONE and page.text("#status") == "It passed. Your move."


@pytest.mark.parametrize("game", ["nothanks", f"{EXAMPLES}/pig.py:Pig"], ids=["nothanks", "pig"])
def test_a_game_with_no_board_has_its_text_and_a_button_for_each_move(open_page, game):
    page = open_page(game)
    first = page.text("#text")
    assert first and not page.one("#board").is_displayed()
    legal = [each.text for each in page.all("#others [aria-disabled=false]")]
    assert legal == (["take", "pass"] if game == "nothanks" else ["roll"])
    page.click("#others button")
    assert page.text("#text") != first and bool(page.moves()) == (game != "nothanks")
    if game == "nothanks":
        assert re.match(r"Seat 0 takes the \d+ with 0 chips\.$", page.text("#news"))
        page.click("#others button[value=pass]")
        assert [each.text[:7] for each in page.all("#news li")][:2] == ["Seat 0 ", "Seat 1 "]
        page.play_to_the_end()
        assert "Returns: seat 0 (you) " in page.text("#news")
        Path("game").write_text(record := saved_record(page, "nothanks.txt"))
        assert record.startswith("seed=") and page.text("#text").count(" in chips = ") == 3
        assert zero("analyze", "random", "--game=nothanks", "--positions=game", "--json").json[0]["result"]
    else:
        page.browser.run("lastClick = {}; newGame(0, 1)")
        for count in (1, 2):
            page.click_quickly(page.one("[value=roll]"), count)
        assert page.moves() == "seed=1 roll roll" and re.fullmatch(r"Seat 0 rolls a [2-6]\.", page.text("#news"))
    assert not page.browser.errors


def test_a_game_keeps_its_level_and_its_record_names_all_who_played(open_page):
    page = open_page("caro")
    page.play("e5")
    page.choose("#agent", 1)
    page.click(".cell[aria-disabled=false]")
    page.click("#resign")
    assert page.text("#status") == "You lose: you resigned."
    assert "PB[You]PW[random, then rung:1]RE[W+R]" in saved_record(page, "caro.sgf")
    page.click("#again")
    page.choose("#agent", 0)
    page.click("#back")
    assert page.text("#label").startswith("rung:1")
    page.click("#undo")
    assert page.stones() == (2, 2) and page.text("#status").endswith("Your move.")


def test_an_old_tab_leaves_the_newest_game_alone_and_a_game_of_other_rules_is_put_away(open_page):
    page = open_page("tictactoe")
    browser, address, old = page.browser, page.browser.current_url, page.browser.current_window_handle
    page.play("b2")
    browser.switch_to.new_window("tab")
    Page(browser, address).set_up("a1 a2 c1 b1")
    assert page.stones() == (2, 2)
    browser.switch_to.window(old)
    browser.refresh()
    assert page.stones() == (1, 1)
    browser.switch_to.new_window("tab")
    assert Page(browser, address).moves() == "a1 a2 c1 b1"
    browser.run("game.line[1].move = 'a1'; store()")
    browser.refresh()
    assert page.stones() == (0, 0) and page.text("#message").startswith("The rules have changed")


def test_pieces_are_moved_by_two_clicks_in_a_game_that_declares_no_board(open_page):
    page = open_page(f"{EXAMPLES}/pawns.py:Pawns")
    assert page.cells(".movable") == {f"{column}2" for column in "abcdef"} and not page.all("#others button")
    page.play("c1")
    assert page.text("#message") == "That piece cannot move now."
    page.play("c2")
    assert page.cells(".target") == {"b3", "c3", "d3"}
    page.play("d3")
    assert page.moves().startswith("c2d3 ") and page.stones() == (12, 12) and len(page.all(".last")) == 2
    page.play_to_the_end()
    assert re.match("You win|You lose", page.text("#status")) and page.one("#board").is_displayed()


def test_with_scripts_turned_off_it_says_so(registry, tmp_path, request):
    opened = open_browser(tmp_path, request.config.getoption("--browser"), scripts=False)
    with opened as browser, serving(make_app(load_agent(registry, "random", "tictactoe"))) as server:
        browser.get(f"http://127.0.0.1:{server.port}/")
        shown = browser.find_element("tag name", "main").text
    assert "JavaScript, which is turned off" in shown and "Loading" not in shown and "Undo" not in shown
