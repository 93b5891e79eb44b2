"""Finding things on a page as a person would."""

HOSTILE_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</bdi><script>alert(1)</script>",
    "👩‍👩‍👧 Zoë",
    "ليلى 7",
    "\u202egnirts",
    "a/b?c#d&amp;%2F",
]


def names(page, table="Standings"):
    return page.get_by_role("table", name=table).locator("td .name")


def scores(page, table="Standings"):
    return page.get_by_role("table", name=table).locator("td.score")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, verb):
    press(page.get_by_role("dialog"), verb)


def field(page, label):
    return page.get_by_label(label, exact=True)


def are_cut(elements):
    return elements.evaluate_all("all => all.map((each) => each.scrollWidth > each.clientWidth)")


def lose_next_reply(page, method, path_end):
    """The server acts on the next such request, but the page never hears of it."""
    lost = []

    def lose(route):
        if lost or route.request.method != method:
            return route.continue_()
        lost.append(route.fetch())
        return route.abort()

    page.route(lambda url: url.split("?")[0].endswith(path_end), lose)


def sign_in(page, server, fragment):
    """Opens the console of a server that the test has to itself."""
    page.goto(f"{server.url}/#{fragment}")
    field(page, "Key").fill(server.key)
    page.keyboard.press("Enter")
