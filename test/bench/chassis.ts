// The benchmark's rows for 5,000 chassis. They are rows only, and one client answers for all of them.
import { Lab } from '../../orchestrator/lab/lab';
import { deploy, sh } from './contenders';
import type { Results } from './results';

const COUNT = 5000;
const AT_ONCE = 100;
const RUNS = 5;
const PEAK = '/var/tmp/peak';

/** As an ovn-controller of 23.03 writes it. */
const OTHER_CONFIG = [
  ...['port-up-notif', 'ct-no-masked-label', 'ovn-ct-lb-related', 'mac-binding-timestamp'].map((key) => [
    key,
    'true',
  ]),
  ...[
    'bridge-mappings',
    'chassis-mac-mappings',
    'cms-options',
    'limit-lflow-cache',
    'memlimit-lflow-cache-kb',
  ]
    .concat('trim-limit-lflow-cache', 'trim-timeout-ms', 'trim-wmark-perc-lflow-cache')
    .map((key) => [`ovn-${key}`, '']),
  ...Object.entries({
    'is-interconn': 'false',
    'ovn-enable-lflow-cache': 'true',
    'ovn-monitor-all': 'false',
  }),
  ['datapath-type', 'system'],
  [
    'iface-types',
    'afxdp,afxdp-nonpmd,bareudp,erspan,geneve,gre,gtpu,internal,ip6erspan,ip6gre,lisp,patch,stt,system,tap,vxlan',
  ],
];

function insertChassis(at: number) {
  const name = `00000000-aaaa-4bbb-8ccc-${at.toString(16).padStart(12, 'd')}-${at}`;
  const encap = { type: 'geneve', ip: `2001:db8::${at.toString(16)}`, chassis_name: name };
  const row = {
    name,
    hostname: `compute-${at}.invalid`,
    encaps: ['named-uuid', `e${at}`],
    other_config: ['map', OTHER_CONFIG],
  };
  return [
    { op: 'insert', table: 'Encap', 'uuid-name': `e${at}`, row: encap },
    { op: 'insert', table: 'Chassis', 'uuid-name': `c${at}`, row },
    { op: 'insert', table: 'Chassis_Private', row: { name, chassis: ['named-uuid', `c${at}`] } },
  ];
}

const transactOn = (lab: Lab, operations: object[]) =>
  lab.exec('hub', [
    'ovsdb-client',
    '-t',
    '60',
    'transact',
    lab.remote('sb'),
    JSON.stringify(['OVN_Southbound', ...operations]),
  ]);

/** Resolves once the request has come, and every chassis has answered it. */
const answer = (lab: Lab, request: number) =>
  transactOn(lab, [
    {
      op: 'wait',
      table: 'SB_Global',
      where: [],
      columns: ['nb_cfg'],
      until: '==',
      rows: [{ nb_cfg: request }],
    },
    {
      op: 'update',
      table: 'Chassis_Private',
      where: [],
      row: { nb_cfg: request, nb_cfg_timestamp: Date.now() },
    },
  ]);

/** The wall time in milliseconds, and for Baton the peak memory in MB. */
async function measure(lab: Lab, command: string) {
  const said = await sh(
    lab,
    'n1',
    `echo 0 >${PEAK}; began=$EPOCHREALTIME; ${command} >/dev/null; echo $began $EPOCHREALTIME $(cat ${PEAK})`,
  );
  const [began = 0, ended = 0, kilobytes = 0] = said.split(' ').map(Number);
  return { wall: (ended - began) * 1000, peak: (kilobytes * 1024) / 1e6 };
}

async function run(results: Results, raft: boolean) {
  const lab = await Lab.up({ raft });
  try {
    if (!raft) await deploy(lab, 'baton');
    // An argument has at most 128 KiB.
    for (let first = 0; first < COUNT; first += AT_ONCE)
      await transactOn(lab, Array.from({ length: AT_ONCE }, (_, at) => insertChassis(first + at)).flat());
    const hook = `;process.on('exit', () => require('fs').writeFileSync('${PEAK}', String(process.resourceUsage().maxRSS)));`;
    await lab.exec('n1', ['sh', '-c', 'printf %s "$0" >>/usr/local/lib/baton/baton.cjs', hook]);
    await sh(lab, 'hub', `ovn-nbctl --db=${lab.remote('nb')} --timeout=60 --wait=sb sync`);
    await answer(lab, 1);

    const where = `5,000 chassis, ${raft ? 'RAFT' : 'Pacemaker'}`;
    for (let at = 0; at < RUNS; at++) {
      const peer = await measure(lab, `ovn-sbctl --db=${lab.remote('sb')} list Chassis`);
      for (const command of ['baton chassis --no-ask', 'baton update --dry-run', 'baton chassis']) {
        const answering = command === 'baton chassis' ? answer(lab, at + 2) : undefined;
        const [{ wall, peak }] = await Promise.all([measure(lab, command), answering]);
        results.add(`${where}: \`${command}\` against \`ovn-sbctl list Chassis\`, ms`, 'stock', peer.wall);
        results.add(`${where}: \`${command}\` against \`ovn-sbctl list Chassis\`, ms`, 'baton', wall);
        results.add(`${where}: \`${command}\`, peak memory, MB`, 'baton', peak);
      }
    }
  } finally {
    await lab.down();
  }
}

/** Each brings up a lab of its own. */
export const CHASSIS_PARTS = {
  chassis: (results: Results) => run(results, false),
  'raft-chassis': (results: Results) => run(results, true),
};
