"""The changes that the second actor makes. Each is aimed at something that an answer shows."""

from tests.model import choices


def ranked_players(life, name):
    """Those with a report that counts, or else everyone."""
    counted = [report.player for report in life.model.boards[name].reports if report.status == "counted"]
    return list(dict.fromkeys(counted)) or life.players


def _report(life, name, player):
    life.submit(name, life.new_report(name) | {"player": player, "at": life.model.now().isoformat()})


def _void(life, name, player):
    board = life.model.boards[name]
    counted = [each for each in board.reports if each.player == player and each.status == "counted"]
    if counted:
        life.review_report(name, counted[-1], approves=False)


def _rename(life, name, player):
    life.set_player(player, name=f"Name {next(life.ids)}")


def _attributes(life, name, player):
    life.set_player(player, attrs={attr: life.random.choice(each) for attr, each in choices.ATTRS.items()})


def _ban(life, name, player):
    is_banned = player in life.model.players and life.model.players[player].banned
    life.set_player(player, banned=not is_banned)


def _friends(life, name, player):
    """Removes the player's friends, and adds some of the others."""
    had = life.model.players[player].friends if player in life.model.players else set()
    friends = choices.some(life.random, [each for each in life.players if each not in had], most=3)
    life.set_friends(player, friends)


def _rule_change(life, name):
    """One that needs no `rewrite`."""
    rules = life.model.boards[name].rules
    tiers = [] if rules["tiers"] else choices.TIERS
    life.set_board(name, tiers=tiers, segments=["country"] if "guild" in rules["segments"] else ["guild"])


def _rewrite(life, name):
    rules = life.model.boards[name].rules
    if rules["weights"]:
        life.set_board(name, rewrite=True, weights={each: 1 - old for each, old in rules["weights"].items()})
    else:
        life.set_board(name, rewrite=True, order="asc" if rules["order"] == "desc" else "desc")


def _remake(life, name):
    life.remake_board(name)
    life.batch(name)


OF_PLAYERS = {
    "report": _report,
    "void": _void,
    "rename": _rename,
    "attributes": _attributes,
    "ban": _ban,
    "erasure": lambda life, name, player: life.erase(name, player),
    "friends": _friends,
}
OF_BOARDS = {
    "rule change": _rule_change,
    "rewrite": _rewrite,
    "deletion": lambda life, name: life.delete_board(name),
    "remake": _remake,
}
# The random seeds add these steps of the simulation, whose arguments are drawn from a wider range.
OF_ANY_RULES = ["change_rules", "raise_decimals"]
_STEPS = ["batch", "retry", "group_commit", "review", "change_player", "change_windows", "move_season"]
_STEPS += [*OF_ANY_RULES, "ask_follower"]


def make(life, kind, name, player=None):
    """If the board has been deleted, the change is to make it again."""
    if name not in life.model.boards:
        life.make_board(name)
    elif kind in OF_PLAYERS:
        OF_PLAYERS[kind](life, name, player or life.random.choice(ranked_players(life, name)))
    elif kind in OF_BOARDS:
        OF_BOARDS[kind](life, name)
    else:
        getattr(life, kind)(name)


def random_script(life, name, *, also=(), without=()):
    """A few random changes, mostly to the board `name`. A place in a loop gets few more than any other."""
    random, chance = life.random, life.random.choice([0.03, 0.1, 0.3])
    also = [*also, *life.changes_amid_work]
    kinds = [kind for kind in [*OF_BOARDS, *OF_PLAYERS, *OF_PLAYERS, *_STEPS, *also] if kind not in without]
    life.actor.page_entries = random.choice([2, 8, 64])

    def act():
        board = name if random.random() < 0.8 else random.choice(life.board_names)
        life.clock.advance(seconds=random.choice([0, 1, 1, 60, 600]))
        make(life, random.choice(kinds), board)
        if board in life.model.boards and random.random() < 0.3:
            life.questions().ask_some(board)

    return lambda step: act if life.actor.turns < 4 and random.random() < chance / step.visit else None
