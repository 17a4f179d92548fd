import { readFileSync, truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { CLONE, eventually, memberOf, sh, status } from '../cluster/steps';
import { type Scene, type Stage, termOf } from './harness';

export const PIDFILES = { nb: 'ovnnb_db.pid', sb: 'ovnsb_db.pid', northd: 'ovn-northd.pid' };
export const fileOf = (key) => `/var/lib/ovn/ovn${key}_db.db`;
export const pidOf = (lab: Lab, node, daemon) => sh(lab, node, `cat /run/ovn/${PIDFILES[daemon]}`);

export async function signal(lab: Lab, node, daemon, name) {
  const pid = await pidOf(lab, node, daemon);
  await sh(lab, node, `kill -${name} ${pid}`);
  return pid;
}

export const until = (lab: Lab, check) => eventually(async () => check(await status(lab)), 150_000);

/** Waits until status tells of such records that were restored after the time `since`. */
export const restored = (lab: Lab, since: string, records: RegExp) =>
  eventually(async () => {
    const { notes } = await status(lab);
    const fresh = notes.filter(({ code, why }) => code === 'records-restored' && why > `at ${since}`);
    expect(fresh.map(({ why }) => why).join()).toMatch(records);
  });

/** Waits for a promotion after the scene began, and gives the new master. */
export const newMaster = ({ lab, term }: Scene): Promise<string> =>
  until(lab, (state) => {
    expect(termOf(state)).toBeGreaterThan(term);
    expect(state.master).not.toBeNull();
    expect(state.vip.node).toBe(state.master);
    return state.master;
  });

export const becomes = (lab: Lab, node, expected) =>
  until(lab, (state) => expect(memberOf(state, node)).toMatchObject(expected));

export const restarts = (lab: Lab, node, daemon, pid) =>
  eventually(async () => expect(await pidOf(lab, node, daemon)).not.toBe(pid), 150_000);

/** Drops what matches either rule, on its way into the node. */
export const drop = (lab: Lab, node, ...rules: string[]) =>
  lab.exec(node, ['nft', '-f', '-'], {
    input: `table inet cut { chain in { type filter hook input priority 0; ${rules.map((rule) => `${rule} drop;`).join(' ')} }; }\n`,
  });
export const REPLICATION = ['tcp dport { 6643, 6644 }', 'tcp sport { 6643, 6644 }'];
export const cutReplication = (lab: Lab, node) => drop(lab, node, ...REPLICATION);
export const mend = (lab: Lab, node) => sh(lab, node, 'nft delete table inet cut');

/** Cuts the power, and with it some of what the databases wrote after their last flushed position. */
export async function cutPower({ lab, random, torn }: Stage, nodes: string[]) {
  await Promise.all(nodes.map((node) => lab.powerOff(node)));
  for (const [node, key] of nodes.flatMap((node) => ['nb', 'sb'].map((key) => [node, key] as const))) {
    const file = lab.diskPath(node, fileOf(key));
    const bytes = readFileSync(file);
    const flushed = bytes.indexOf('\n', bytes.lastIndexOf('baton-position')) + 1;
    if (!bytes.includes('baton-position')) continue;
    const length = Math.max(flushed, bytes.length - 1 - random(2000));
    truncateSync(file, length);
    torn[key] = `${torn[key]}${bytes.toString('latin1', bytes.lastIndexOf('OVSDB JSON', length))}`;
  }
}

/** Only once it has been fenced, or the fencing would find it running again. */
export async function powerBack(
  lab: Lab,
  node,
  witness = lab.nodes.find((each) => each !== node && lab.isOn(each)),
) {
  await eventually(async () => {
    expect(await sh(lab, witness, 'crm_mon -1')).toMatch(
      new RegExp(`OFFLINE: \\[[^\\]]*${node}|Node ${node}: OFFLINE`),
    );
  }, 150_000);
  expect(lab.isOn(node)).toBe(false);
  await lab.powerOn(node);
}

export const standby = (lab: Lab, node, on: boolean) =>
  lab.exec(node, ['crm_standby', '--update', on ? 'on' : 'off']);

export async function whileStopped(lab: Lab, node, change) {
  await standby(lab, node, true);
  await becomes(lab, node, { role: 'stopped' });
  await change();
  await standby(lab, node, false);
}

/** With a score that outweighs the differences between fit backups, but not a master's lead. */
export async function whilePreferred(lab: Lab, node, change) {
  const rule = `<rule id="prefer-rule" role="Promoted" score="50"><expression id="prefer-node" attribute="#uname" operation="eq" value="${node}"/></rule>`;
  await sh(
    lab,
    node,
    `cibadmin --create -o constraints -X '<rsc_location id="prefer" rsc="${CLONE}">${rule}</rsc_location>'`,
  );
  await change();
  await sh(lab, node, `cibadmin --delete -X '<rsc_location id="prefer"/>'`);
}

export const moveMaster = (lab: Lab, to) =>
  sh(lab, to, `crm_resource --move --promoted -r ${CLONE} -N ${to}`);
export const banMaster = (lab: Lab, node) =>
  sh(lab, node, `crm_resource --ban --promoted -r ${CLONE} -N ${node}`);
export const clearBans = (lab: Lab, node) => sh(lab, node, `crm_resource --clear -r ${CLONE}`);

/** Gives the command that installs a further release, which the fault must get onto every node. */
export function stageNextRelease(stage: Stage) {
  stage.release = deriveRelease(stage.release);
  return stage.lab.stageRelease(`release-${stage.release.sb.schema.version}`, stage.release);
}

/** Runs the bash line `strike` on a node as soon as `condition` holds there, which `trigger` brings about. */
export async function ambush(lab: Lab, node, { condition, strike }, trigger) {
  const script = `exec 9<> <(:); echo ready; until ${condition}; do read -rt 0.002 -u 9; done; ${strike}`;
  let onLine;
  const ready = new Promise((resolve) => (onLine = resolve));
  const struck = lab.exec(node, ['nice', '-n', '-20', 'timeout', '90', 'bash', '-c', script], { onLine });
  await Promise.all([struck, ready.then(trigger)]);
}

/**
 * A condition that holds while the agent is inside `action` and has opened its lock. It leaves in $pid the process that
 * does the work. That is the watcher if the launcher has asked it, by the process in $caller.
 */
export function insideAction(action) {
  const asking = ['promote', 'demote'].includes(action) ? `|[w]atcher.ctl ${action}` : '';
  const find = `caller=$(pgrep -nf '[o]vndb-servers.cjs ${action}$${asking}') && pid=$caller &&
    if [ "$(</proc/$caller/comm)" = ovs-appctl ]; then pid=$(</run/baton/*/watcher.pid); fi`;
  return `{ [ -e /proc/$caller/fd ] || { ${find}; }; } &&
    { held=; for fd in /proc/$pid/fd/*; do [ $fd -ef /run/baton/*/lock ] && held=1; done; [ "$held" ]; }`;
}
