import { setTimeout as sleep } from 'node:timers/promises';
import type { Lab } from '../../orchestrator/lab/lab';
import { AGENT_FILES, awaitSync, type Contender, onAll, RESOURCE, sh } from './contenders';

const CALLS = 20;
const PEAKS = '/var/log/baton/peaks';

/**
 * The mean wall and processor time of a call, in milliseconds. The processor time includes that of Baton's watcher
 * and of the tools that it runs.
 */
async function timeCalls(lab: Lab, node: string, command: string, exit: number) {
  const said = await sh(
    lab,
    node,
    `unset NODE_EXTRA_CA_CERTS
     watcher=$(cat /run/baton/${RESOURCE}/watcher.pid 2>/dev/null || true)
     ticks() { for pid in $$ $watcher; do cat /proc/$pid/stat; done | awk '{ sum += $14 + $15 + $16 + $17 } END { print sum }'; }
     before=$(ticks); began=$EPOCHREALTIME
     for ((call = 0; call < ${CALLS}; call++)); do code=0; ${command} >/dev/null || code=$?; [ $code = ${exit} ]; done
     # Other parameters than Pacemaker's would have it replaced, and its time go uncounted.
     [ -z "$watcher" ] || [ "$(cat /run/baton/${RESOURCE}/watcher.pid)" = $watcher ]
     echo $began $EPOCHREALTIME $before $(ticks) $(getconf CLK_TCK)`,
  );
  const [began = 0, ended = 0, before = 0, after = 0, hertz = 0] = said.split(' ').map(Number);
  return { wall: ((ended - began) * 1000) / CALLS, cpu: ((after - before) * 1000) / hertz / CALLS };
}

/** Calls the agent on the master with what Pacemaker gives a recurring monitor. */
export async function measureMonitor(lab: Lab, contender: Contender, northd: boolean) {
  const master = await awaitSync(lab, contender);
  const meta = {
    interval: 10_000,
    timeout: 60_000,
    on_node: master,
    clone_max: 3,
    promoted_max: 1,
    master_max: 1,
    role: 'Promoted',
    name: 'monitor',
  };
  const variables = [
    `OCF_ROOT=/usr/lib/ocf OCF_RESOURCE_INSTANCE=${RESOURCE} OCF_RESKEY_crm_feature_set=3.16.2`,
    `OCF_RESKEY_master_ip=${lab.vip} OCF_RESKEY_manage_northd=${northd ? 'yes' : 'no'} HA_LOGFACILITY=none HA_LOGFILE=/dev/null`,
    ...Object.entries(meta).map(([name, value]) => `OCF_RESKEY_CRM_meta_${name}=${value}`),
  ];
  return timeCalls(lab, master, `${variables.join(' ')} ${AGENT_FILES[contender]} monitor`, 8);
}

export const measureCommand = async (lab: Lab, command: string) =>
  (await timeCalls(lab, 'n1', command, 0)).wall;

/** What happens in `minutes` with no client. */
export async function measureIdle(lab: Lab, contender: Contender, minutes: number) {
  const master = await awaitSync(lab, contender);
  const count = async () => {
    const head = await sh(lab, master, 'cibadmin --query --xpath /cib --no-children');
    const read = (name) => Number(new RegExp(` ${name}="(\\d+)"`).exec(head)?.[1]);
    const recomputes = await sh(
      lab,
      master,
      'ovn-appctl -t ovn-northd inc-engine/show-stats northd recompute',
    );
    return { epoch: read('epoch'), updates: read('num_updates'), recomputes: Number(recomputes) };
  };
  await sleep(15_000);
  const before = await count();
  await sleep(minutes * 60_000);
  const after = await count();
  // A change of the configuration starts the count of updates again.
  const writes =
    after.epoch - before.epoch + after.updates - (after.epoch === before.epoch ? before.updates : 0);
  return { writes, recomputes: after.recomputes - before.recomputes };
}

/** From now on, each of Baton's processes notes its peak memory as it exits. */
export async function notePeaks(lab: Lab) {
  const hook = `;process.on('exit', () => { const fs = require('fs');
    const peak = /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
    fs.appendFileSync('${PEAKS}', peak + ' ' + process.argv.slice(2, 4).filter((word) => word[0] !== '-').join(' ') + '\\n'); });`;
  await onAll(
    lab,
    `: >${PEAKS}; tee -a /usr/local/lib/baton/baton.cjs /usr/lib/ocf/lib/baton/ovndb-servers.cjs >/dev/null`,
    hook,
  );
}

/** The highest peak of each action and command since the last call, in MB, and the watchers' so far. */
export async function readPeaks(lab: Lab) {
  const watcher = `awk '/VmHWM/ { print $2, "watcher" }' /proc/$(cat /run/baton/${RESOURCE}/watcher.pid)/status`;
  const peaks = new Map<string, number>();
  for (const line of (await onAll(lab, `cat ${PEAKS}; : >${PEAKS}; ${watcher}`)).join('\n').split('\n')) {
    const [, kilobytes, name = ''] = /^(\d+) (.+)$/.exec(line) ?? [];
    if (kilobytes) peaks.set(name, Math.max(peaks.get(name) ?? 0, (Number(kilobytes) * 1024) / 1e6));
  }
  return peaks;
}
