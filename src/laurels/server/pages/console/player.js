// One player on one board: their profile, standing, friends, league, awards and reports.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { capitalized, number, periodName, scoreOf, topShare } from "../shared/words.js";
import { awardsCard } from "./awards.js";
import { boardFrame } from "./boards.js";
import { BUCKETS, distribution } from "./charts.js";
import { friendsCard } from "./friends.js";
import { seatCard } from "./league.js";
import { disqualifiedOf, disqualifyButton, removeButton } from "./members.js";
import { reportsCard } from "./player-reports.js";
import { profileCard, profileOf } from "./profiles.js";
import { read } from "./session.js";
import { card, figures } from "./widgets.js";

// A season may not have begun, or a period may be compacted, and the reports are worth showing even so.
const unranked = noneIf("not_ranked", "period_not_found", "compacted");

export async function playerView({ board, player, window, period, segment, offset }) {
  const ranking = { window, period, segment };
  const [rules, frame] = await boardFrame(board, "players");
  const profile = await profileOf(player, rules.game);
  if (!profile)
    return [frame, h("div.card", empty("No such player", h("p", "Nobody has the id “", bdi(player), "”.")))];

  const [standing, histogram, disqualified] = await Promise.all([
    read(path`v1/boards/${board}/players/${player}`, ranking).catch(unranked),
    read(path`v1/boards/${board}/histogram`, { ...ranking, buckets: BUCKETS }).catch(unranked),
    disqualifiedOf(board),
  ]);
  const isDisqualified = disqualified.some((member) => member.player === player);
  const exclusion = profile.banned ? "banned" : isDisqualified && "disqualified";
  const [friends, ...cards] = await Promise.all([
    friendsCard(rules, profile, ranking),
    rules.league && seatCard(rules, profile),
    awardsCard(rules, player),
    reportsCard(rules, player, standing, offset, exclusion),
  ]);
  const disqualify = disqualifyButton(board, profile, isDisqualified);
  const remove = standing && removeButton(board, profile);
  return [
    frame,
    profileCard(rules, profile, { isDisqualified, disqualify, remove }),
    h(
      "div.split.level",
      standingCard(window ?? rules.windows[0], rules.format, standing, histogram),
      friends,
    ),
    cards,
  ];
}

function standingCard(window, format, standing, histogram) {
  if (!standing) return card("Standing", null, h("p.padded.faint", "Not ranked in this period."));
  const { rank, total, outcome, tier, period, attempts_left } = standing;
  return card(
    "Standing",
    h("small", bdi(periodName(window, period))),
    figures([
      ["Rank", rank ? [number(rank), h("small", ` of ${number(total)}`)] : (outcome ?? "Unranked")],
      ["Score", scoreOf(standing)],
      rank && ["Share", capitalized(topShare(rank, total))],
      tier && ["Tier", bdi(tier)],
      attempts_left != null && ["Attempts left", number(attempts_left)],
    ]),
    histogram?.total > 0 && distribution(histogram.buckets, format, standing.score != null && standing),
  );
}
