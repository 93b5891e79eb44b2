// One player on one board: their profile, standing, friends and reports.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { Standings, avatar } from "../shared/standings.js";
import { capitalized, counted, nameOf, number, periodName, segmentName, scoreOf, topShare } from "../shared/words.js";
import { boardFrame, playerLink } from "./boards.js";
import { BUCKETS, distribution, timeline } from "./charts.js";
import { REPORT_ROWS, reportsTable } from "./reports.js";
import { change, edit, read, reload } from "./session.js";
import { action, card, confirmed, figures, go, pager, toast } from "./widgets.js";

const FRIEND_ROWS = 7;

export async function playerView({ board, player, window, period, segment, offset }) {
  const ranking = { window, period, segment };
  const route = path`v1/boards/${board}/players/${player}`;
  const [{ game }, frame] = await boardFrame(board, "standings");
  const profile = await read(path`v1/players/${player}`, { game }).catch(noneIf("player_not_found"));
  if (!profile)
    return [frame, h("div.card", empty("No such player", h("p", "Nobody has the id “", bdi(player), "”.")))];

  // A season may not have begun, and the reports are worth showing even so.
  const unranked = noneIf("not_ranked", "period_not_found");
  const [standing, histogram, friends, reports] = await Promise.all([
    read(route, ranking).catch(unranked),
    read(path`v1/boards/${board}/histogram`, { ...ranking, buckets: BUCKETS }).catch(unranked),
    read(`${route}/friends`, { window, period, limit: FRIEND_ROWS }).catch(unranked),
    read(`${route}/scores`, { limit: REPORT_ROWS, offset }),
  ]);
  const scored = reports.scores.filter(({ score }) => score != null);
  const history = reports.scores.length
    ? [scored.length > 1 && timeline(scored), reportsTable(board, reports.scores)]
    : h("p.padded.faint", "None on this board.");
  return [
    frame,
    profileRow(profile, board, game),
    h(
      "div.split.level",
      standingCard(standing, histogram),
      friendsCard(friends, player, playerLink(board, ranking)),
    ),
    card("Reports", h("small", number(reports.total)), history, pager(reports.total, REPORT_ROWS)),
  ];
}

function profileRow(profile, board, game) {
  const { player, banned, visibility, attrs, timezone, notify, devices } = profile;
  const route = path`v1/players/${player}`;
  const name = () => bdi(nameOf(profile));

  async function toggleBan() {
    const consequence =
      "They leave every board, past and present, until you lift the ban. Their reports are kept.";
    if (!banned && !(await confirmed(["Ban ", name(), "?"], consequence, "Ban"))) return;
    await edit(route, { banned: !banned }, { game });
    toast(banned ? "The ban is lifted." : "The player is banned.");
    reload();
  }

  async function erase() {
    const consequence =
      "Their id, name, devices and friends are removed from storage and from every board, for good.";
    if (!(await confirmed(["Erase ", name(), "?"], consequence, "Erase"))) return;
    await change("DELETE", route, undefined, { game });
    toast("The player is erased.");
    go({ view: "standings", board });
  }

  const tags = [
    ...Object.entries(attrs).map(([attribute, value]) => [
      bdi(attribute),
      ": ",
      bdi(segmentName(attribute, value)),
    ]),
    visibility !== "public" && capitalized(visibility),
    timezone,
    devices.length > 0 && counted(devices.length, "device"),
    !notify && "No digests",
    profile.partial && "Also on boards that this key cannot see",
  ];
  const facts = h(
    "div.toolbar",
    h("code", bdi(player)),
    banned && h("span.tag.red", "Banned"),
    tags.filter(Boolean).map((tag) => h("span.tag", tag)),
  );
  return h(
    "section.card.profile",
    { ariaLabel: "Profile" },
    avatar(profile),
    h("hgroup", h("h2", name()), facts),
    h(
      "div.toolbar",
      action("button", banned ? "Lift ban" : "Ban", toggleBan),
      action("button.quiet.red", "Erase", erase),
    ),
  );
}

function standingCard(standing, histogram) {
  if (!standing) return card("Standing", null, h("p.padded.faint", "Not ranked in this period."));
  const { rank, total, outcome, tier, period } = standing;
  return card(
    "Standing",
    h("small", bdi(periodName(histogram.window, period))),
    figures([
      ["Rank", rank ? [number(rank), h("small", ` of ${number(total)}`)] : (outcome ?? "Unranked")],
      ["Score", scoreOf(standing)],
      rank && ["Share", capitalized(topShare(rank, total))],
      tier && ["Tier", bdi(tier)],
    ]),
    histogram.total > 0 && distribution(histogram.buckets, standing.score != null && standing),
  );
}

function friendsCard(page, player, link) {
  if (page?.partial)
    return card("Friends", null, h("p.padded.faint", "The server is busy. Load this page again."));
  if (!page?.entries.some((entry) => entry.player !== player)) {
    return card("Friends", null, h("p.padded.faint", "No friend of theirs is ranked in this period."));
  }
  const table = new Standings("Friends", link);
  table.show(
    page.me?.rank && !page.entries.some((entry) => entry.player === player)
      ? [...page.entries, page.me]
      : page.entries,
  );
  table.mark(player);
  return card("Friends", h("small", counted(page.total, "player")), h("div.compact", table.element));
}
