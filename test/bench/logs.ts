import type { Lab } from '../../orchestrator/lab/lab';
import { RESOURCE, sh } from './contenders';

// What the DC's log tells of the last hand-over. All nodes have the host's clock.

const DAY_MILLISECONDS = 86_400_000;

async function grepLog(lab: Lab, patterns: string[]) {
  const dc = await sh(lab, 'n1', 'crmadmin --dc_lookup --quiet 2>&1');
  return (await sh(lab, dc, `grep -E "${patterns.join('|')}" /var/log/pacemaker/pacemaker.log`)).split('\n');
}

/** How often the scheduler ran again between the last demote or fencing and the VIP's start. */
export async function countAborts(lab: Lab) {
  const [begin, vip] = ['Initiating demote|was terminated', `Initiating start operation ${RESOURCE}-vip`];
  const lines = await grepLog(lab, [begin, 'Calculated transition', vip]);
  const first = lines.findLastIndex((line) => new RegExp(begin).test(line));
  const last = lines.findIndex((line, at) => at > first && line.includes(vip));
  if (first < 0 || last < 0) throw new Error("the DC's log shows no hand-over");
  return last - first - 1;
}

/** The seconds from a power cut at `cut` until Corosync gave the node up, plus those that fencing it took. */
export async function measureLossAndFencing(lab: Lab, node: string, cut: string) {
  const marks = [
    // The controller may be asleep when it hears of that.
    `attrd.*Node ${node} state is now lost`,
    `Requesting fencing.* ${node}`,
    `Peer ${node} was terminated`,
  ];
  const lines = await grepLog(lab, marks);
  const timeOf = (text = '') => Date.parse(`1970-01-01T${/\d\d:\d\d:[\d.]+/.exec(text)?.[0]}Z`);
  const [lost = NaN, asked = NaN, fenced = NaN] = marks.map((mark) =>
    timeOf(lines.findLast((line) => new RegExp(mark).test(line))),
  );
  const seconds = ((lost - timeOf(cut) + fenced - asked + 2 * DAY_MILLISECONDS) % DAY_MILLISECONDS) / 1000;
  if (Number.isNaN(seconds)) throw new Error(`the DC's log shows no fencing of ${node}`);
  return seconds;
}
