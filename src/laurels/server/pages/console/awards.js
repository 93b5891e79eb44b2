// Awards: settling a board's finished periods, listing their winners, and marking an award as paid.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { capitalized, counted, number, periodName } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { playerCell } from "./profiles.js";
import { can, change, read, reload } from "./session.js";
import { card, go, pager, select, table, toast } from "./widgets.js";

const ROWS = 25;

const rewardOf = ({ reward }) => h("code", bdi(typeof reward === "string" ? reward : JSON.stringify(reward)));

const STATES = {
  open: ["span.tag", "Open", "It has not finished."],
  pending: ["span.tag.gold", "Not settled", "Its winners have no awards yet."],
  settled: ["span.tag.green", "Settled", "Nobody has an award. One is listed for 90 days."],
  no_rewards: [
    "span.tag",
    "No rewards",
    "It finished without rewards, or overlaps a period that had settled.",
  ],
};
const STATUSES = { claimed: "span.tag.green", withdrawn: "span.tag.red", expired: "span.tag" };

export async function awardsView(chosen) {
  const { board, period, offset } = chosen;
  const [[rules, frame], outline, awards] = await Promise.all([
    boardFrame(board, "awards"),
    read(path`v1/boards/${board}/periods`),
    read(path`v1/boards/${board}/awards`, { period, limit: ROWS, offset }).catch(noneIf("period_not_found")),
  ]);
  const tierRow = (tier) => [h("b", bdi(tier.name)), reach(tier), rewardOf(tier)];
  const timing =
    `A period settles by itself ${counted(Math.round(rules.settle_after / 60), "minute")} after it finishes, ` +
    "unless a report is held or the board is frozen.";
  return [
    frame,
    awards && winnersCard(rules, outline, awards),
    card(
      "Rewards",
      null,
      h("p.padded.faint", timing),
      table(["Tier", "For", "Reward"], rules.tiers.filter(hasReward).map(tierRow)),
    ),
  ];
}

function winnersCard({ board, game }, { window, periods }, { period, state, total, awards }) {
  const names = [...new Set([...periods.map((each) => each.period), period])];
  const choices = names.map((name) => [name, periodName(window, name)]);
  const picker = Object.assign(select(choices, period), {
    ariaLabel: "Period",
    onchange: ({ target }) => go({ view: "awards", board, period: target.value }),
  });
  const row = (award) => [
    playerCell(board, award, { period }),
    number(award.rank),
    bdi(award.tier),
    rewardOf(award),
    h(
      "div.actions",
      award.status === "unclaimed" && can("write")
        ? claimButton(game, award.player, award)
        : h(STATUSES[award.status] ?? "span.tag", capitalized(award.status)),
    ),
  ];
  const [tag, label, why] = STATES[state];
  return card(
    "Winners",
    [h(tag, label), picker, state === "pending" && can("admin") && settleButton(board, window, period)],
    total
      ? [table(["Player", "Rank", "Tier", "Reward", ""], awards.map(row)), pager(total, ROWS)]
      : h("p.padded.faint", why),
  );
}

const hasReward = ({ reward }) => reward != null;

function reach({ score, top_rank, top_percent, division }) {
  const top = top_rank ? number(top_rank) : top_percent && `${number(top_percent)}%`;
  return [top ? `The top ${top}` : `A score of ${number(score)}`, division && [" in ", bdi(division)]];
}

const settleButton = (board, window, period) =>
  auditedAction("button", "Settle", {
    title: ["Settle ", bdi(periodName(window, period)), " now?"],
    consequence:
      "Its winners get their awards, once. After that, no void, ban or correction makes or moves one.",
    async work(reason) {
      const { awards, groups_waiting } = await change("POST", path`v1/boards/${board}/settle`, {
        period,
        reason,
      });
      toast([
        awards ? `${counted(awards, "award")} given.` : "No awards were left to give.",
        groups_waiting > 0 && ` Waiting for a review: ${counted(groups_waiting, "group")}.`,
      ]);
      reload();
    },
  });

/** The player's unclaimed awards, if they have any. */
export async function awardsCard({ game }, player) {
  const reply = await read(path`v1/players/${player}/awards`, { game }).catch(noneIf("player_not_found"));
  const row = (award) => [
    h("div.named", bdi(award.board), h("small", bdi(award.period))),
    [bdi(award.tier), h("small", ` number ${number(award.rank)}`)],
    rewardOf(award),
    h("div.actions", can("write") && claimButton(game, player, award)),
  ];
  return (
    reply?.awards.length > 0 &&
    card("Unclaimed awards", null, table(["Won in", "Tier", "Reward", ""], reply.awards.map(row)))
  );
}

const claimButton = (game, player, award) =>
  dialogAction("button", "Claim", () => ({
    title: "Claim this award?",
    isGrave: true,
    content: h(
      "p",
      "You then hand over ",
      rewardOf(award),
      " yourself. Nobody can claim it again, your back end included.",
    ),
    async work(claim) {
      await change("POST", path`v1/players/${player}/awards/${award.id}/claim`, { claim }, { game });
      toast(["The award is claimed. Hand over ", rewardOf(award), "."]);
      reload();
    },
  }));
