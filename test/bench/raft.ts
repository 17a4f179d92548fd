// The benchmark's rows for RAFT. The peer restarts the units one by one, as users of ovn-ctl do.
import { Deadline } from '../../agents/lib/system/deadline';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { Lab } from '../../orchestrator/lab/lab';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { awaitRaft, findLeader } from '../../orchestrator/lab/raft';
import { readRelease } from '../../orchestrator/lab/release';
import { sh } from './contenders';
import { LARGE_RAFT, useDefaultTimer } from './flows';
import type { Results } from './results';

const RESTART = 'systemctl restart ovn-ovsdb-server-sb ovn-ovsdb-server-nb';
const LIVE = 'ovsdb-client -t 5 get-schema-version unix:/run/ovn/ovnsb_db.sock OVN_Southbound';
/** Stands for any work that keeps a server from answering for longer than the 4 s after which ovn-ctl sends SIGTERM. */
const BUSY =
  'pid=$(cat /run/ovn/ovnsb_db.pid); kill -STOP $pid; (sleep 4.5; kill -CONT $pid) >/dev/null 2>&1 &';
/** Twice the time that ovn-ctl gives a conversion. */
const STOCK_CONVERSION = 60_000;

async function withLab(options, work: (lab: Lab) => Promise<void>) {
  const lab = await Lab.up({ raft: true, northd: false, ...options });
  await work(lab).finally(() => lab.down());
}

/** The longest time, in seconds, in which one database acknowledged no write. */
async function measurePause(lab: Lab, disturb: () => Promise<unknown>) {
  const ledger = await startLedger(lab);
  try {
    await disturb();
    await ledger.progress(5, 180_000);
  } finally {
    await ledger.stop();
  }
  return ledger.longestPauseMs / 1000;
}

function stageNext(lab: Lab) {
  const release = deriveRelease(readRelease(lab.diskPath('n1', '/usr/share/ovn')));
  const { version } = release.sb.schema;
  return { version, install: lab.stageRelease(`bench-${version}`, release) };
}

const isLive = async (lab: Lab, node: string, version: string) =>
  (await sh(lab, node, `${LIVE} || true`)) === version;

async function restart(lab: Lab, node: string, before: string) {
  await sh(lab, node, `${before}\n${RESTART}`);
  await awaitRaft(lab);
}

const runSmall = (results: Results, among: string[], runs = 5) =>
  withLab({}, async (lab) => {
    const ways = {
      async stock(install: string) {
        for (const node of lab.nodes) await restart(lab, node, install);
      },
      baton: (install: string) => sh(lab, 'n1', `baton update --yes --run '${install}'`),
    };
    for (let run = 0; run < runs; run++) {
      for (const [who, update] of Object.entries(ways).filter(([name]) => among.includes(name))) {
        const { install, version } = stageNext(lab);
        results.add('RAFT, small update: pause, s', who, await measurePause(lab, () => update(install)));
        if (!(await isLive(lab, 'n1', version))) throw new Error(`${who} did not convert`);
      }
    }
  });

const runBusy = (results: Results, among: string[], runs = 3) =>
  withLab({ electionTimer: 10_000 }, async (lab) => {
    const ways = {
      stock: (leader: string) => restart(lab, leader, BUSY),
      async baton(leader: string) {
        let busy: Promise<unknown> | undefined;
        const onLine = (line: string) => {
          if (line.includes(`${leader}: stopping the member`)) busy ??= sh(lab, leader, BUSY);
        };
        await lab.exec('n1', ['baton', 'restart', '--yes', '--order', leader], { onLine });
        await (busy ?? Promise.reject(new Error('the leader was never made busy')));
      },
    };
    for (let run = 0; run < runs; run++) {
      for (const [who, stop] of Object.entries(ways).filter(([name]) => among.includes(name))) {
        const leader = (await findLeader(lab, 'sb'))!;
        results.add(
          'RAFT, stopping a busy leader with a 10 s timer: pause, s',
          who,
          await measurePause(lab, () => stop(leader)),
        );
      }
    }
  });

/** The Southbound's term, which every election raises. */
const readTerm = async (lab: Lab) =>
  Number(
    await sh(
      lab,
      'n2',
      "ovs-appctl -t /run/ovn/ovnsb_db.ctl cluster/status OVN_Southbound | sed -n 's/^Term: //p'",
    ),
  );

/** Every node has the new schemas already, so that only the conversion is measured. */
const runLarge = (results: Results, among: string[]) =>
  withLab(LARGE_RAFT, async (lab) => {
    await useDefaultTimer(lab);
    const ways = {
      async baton() {
        console.error(await sh(lab, 'n1', 'baton schema upgrade --yes --no-snapshot || test $? = 4'));
      },
      // What a start of the founder does once its server is up.
      async stock() {
        const upgrade = 'upgrade_cluster /usr/share/ovn/ovn-sb.ovsschema unix:/run/ovn/ovnsb_db.sock';
        await sh(lab, 'n1', `set +e; . /usr/share/openvswitch/scripts/ovs-lib; ${upgrade}; true`);
      },
    };
    for (const [who, convert] of Object.entries(ways).filter(([name]) => among.includes(name))) {
      const { install, version } = stageNext(lab);
      for (const node of lab.nodes) await sh(lab, node, install);
      const term = await readTerm(lab);
      let converted = false;
      const pause = await measurePause(lab, async () => {
        await convert();
        converted = await Deadline.after(STOCK_CONVERSION).until(() => isLive(lab, 'n2', version), 1000);
      });
      results.add('RAFT, large conversion: completed', who, Number(converted));
      results.add('RAFT, large conversion: elections', who, (await readTerm(lab)) - term);
      results.add('RAFT, large conversion: pause, s', who, pause);
    }
  });

/** Each brings up a lab of its own. */
export const RAFT_PARTS = { 'raft-update': runSmall, 'raft-busy': runBusy, 'raft-large': runLarge };
