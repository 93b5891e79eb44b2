// Awards: settling a board's finished periods, and marking a player's as paid.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { counted, moment, number, periodName } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { can, change, read, reload } from "./session.js";
import { card, link, pager, table, toast } from "./widgets.js";

const ROWS = 25;

const rewardOf = ({ reward }) => h("code", bdi(typeof reward === "string" ? reward : JSON.stringify(reward)));

export async function awardsView({ board, offset }) {
  const [[{ tiers, settle_after }, frame], { window, periods, total }] = await Promise.all([
    boardFrame(board, "awards"),
    read(path`v1/boards/${board}/periods`, { limit: ROWS, offset }),
  ]);
  const tierRow = (tier) => [h("b", bdi(tier.name)), reach(tier), rewardOf(tier)];
  const periodRow = ({ period, state, end }) => [
    link("a", { view: "standings", board, period }, bdi(periodName(window, period))),
    end && h("time", moment(end)),
    state === "open" ? h("span.tag.green", "Open") : h("span.tag", "Finished"),
    h("div.actions", state === "finished" && can("admin") && settleButton(board, window, period)),
  ];
  const timing =
    `A period settles by itself ${counted(Math.round(settle_after / 60), "minute")} after it finishes, unless a ` +
    "report is held or the board is frozen. Each winner's page then has their award.";
  return [
    frame,
    card("Rewards", null, table(["Tier", "For", "Reward"], tiers.filter(hasReward).map(tierRow))),
    card(
      "Periods",
      null,
      h("p.padded.faint", timing),
      total > 0 && table(["Period", "Ends", "State", ""], periods.map(periodRow)),
      pager(total, ROWS),
    ),
  ];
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
