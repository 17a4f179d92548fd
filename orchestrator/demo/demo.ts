import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { joinWords } from '../core/decide/shell-words';
import { Lab } from '../lab/lab';
import { startLedger } from '../lab/ledger/ledger';
import { formatReport } from '../lab/ledger/report';
import { requirePackages, requireRoot } from '../lab/prerequisites';
import { BATON_SCENARIO, RAFT_SCENARIO } from './baton';
import { isServed, showNorthdWorking } from './checks';
import type { Scenario, Terminal } from './scenario';
import { chooseReleases, predatesNorthd, type Releases } from './releases';
import { STOCK_SCENARIO } from './stock';

export interface DemoOptions {
  from?: string;
  to?: string;
  stock?: boolean;
  raft?: boolean;
  /** A folder to save the nodes' logs in. */
  logs?: string;
}

type Print = (line: string) => void;

function openTerminal(lab: Lab, print: Print): Terminal {
  const say = (line: string): void => print(`  ${line}`.trimEnd());
  const show: Terminal['show'] = async (machine, argv) => {
    say(`${machine}# ${joinWords(argv)}`);
    return !(await lab.exec(machine, argv, { reject: false, onLine: say, timeout: 600_000 })).failed;
  };
  return { lab, say, show };
}

/** Gives what went wrong, a sentence each. */
async function runScenario(
  terminal: Terminal,
  scenario: Scenario,
  { from, to }: Releases,
  heading: Print,
): Promise<string[]> {
  const { lab, say } = terminal;
  heading(scenario.heading);
  await scenario.setUp(terminal);

  const entrance = lab.raft ? 'the leaders' : 'the VIP';
  heading(`Updating every node, while a client writes to both databases through ${entrance}`);
  for (const { key, title } of OVN_DATABASES) {
    const [before, after] = [from[key].schema.version, to[key].schema.version];
    say(`${title} schema ${from[key].text === to[key].text ? `stays ${before}` : `${before} → ${after}`}`);
  }
  const ledger = await startLedger(lab);
  await ledger.progress(40);
  const updated = await scenario.update(terminal, lab.stageRelease('next', to));
  const writable = await ledger.progress(40, 20_000).then(
    () => true,
    () => false,
  );

  heading('Adding a switch, which northd must carry to the Southbound');
  const northdWorks = await showNorthdWorking(terminal);
  const excused = !northdWorks && predatesNorthd(to);
  if (excused) say("That does not count: these schemas are older than this machine's northd.");
  const served = await isServed(lab, to);
  const report = await ledger.finish({ drainMs: 10_000 });
  heading('Status');
  const converged = await scenario.showStatus(terminal);
  heading('Ledger');
  for (const line of formatReport(report).split('\n')) say(line);

  const findings: [boolean, string][] = [
    [updated, 'The update did not finish.'],
    [converged, 'The cluster has not converged.'],
    [writable, `No writes get through ${entrance}.`],
    [served, 'Clients do not get the new schemas.'],
    [northdWorks || excused, 'The new switch did not reach the Southbound.'],
    [report.lost === 0, `${report.lost} of ${report.acknowledged} acknowledged writes are lost.`],
    [report.members.equal, 'Not every member holds the data.'],
  ];
  return findings.filter(([isFine]) => !isFine).map(([, problem]) => problem);
}

/** Runs the update in a lab of its own, and says whether it converged with nothing lost. */
export async function runDemo(options: DemoOptions, print: Print): Promise<boolean> {
  requireRoot();
  requirePackages();
  const releases = chooseReleases(options);
  const heading: Print = (title) =>
    print(`\n[${(performance.now() / 1000).toFixed(0).padStart(3)} s] ${title}`);

  const { raft, stock } = options;
  heading(
    `Starting a lab of three nodes, with ${raft ? "a RAFT cluster under OVN's own ovn-ctl" : 'real Corosync, Pacemaker and fencing'}`,
  );
  const lab = await Lab.up({ raft, schemas: options.from, log: (line) => print(`  ${line}`) });
  try {
    const problems = await runScenario(
      openTerminal(lab, print),
      stock ? STOCK_SCENARIO : raft ? RAFT_SCENARIO : BATON_SCENARIO,
      releases,
      heading,
    );
    heading(
      problems.length > 0
        ? 'FAILED'
        : 'PASSED: converged on the new schemas, with no acknowledged write lost',
    );
    for (const problem of problems) print(`  ${problem}`);
    return problems.length === 0;
  } finally {
    try {
      if (options.logs !== undefined) await lab.saveLogs(options.logs);
    } finally {
      await lab.down();
    }
  }
}
