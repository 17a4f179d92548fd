import { connectTarget, keyOptions } from '../../../agents/lib/ovsdb/targets';
import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Member } from '../../../schemas/observed';
import type { NodeProblem } from '../../core/backend';
import type { Answers } from '../../core/decide/answers';
import { isRunning } from '../../core/decide/members';
import { joinWords } from '../../core/decide/shell-words';

// OVN's own systemd units, which would run ovn-ctl on a member's files at a boot or a package upgrade.

/** Debian's names, their aliases, which are units of their own in older releases, and Red Hat's. */
const nameUnits = (key: string): string[] => [`ovn-ovsdb-server-${key}`, `ovn-${key}-ovsdb`, `ovn-db@${key}`];

const NORTHD = 'ovn-northd';
const OVN_UNITS = [NORTHD, ...['nb', 'sb'].flatMap(nameUnits)];
const OVN_IC_UNITS = [
  ...['ovn-ic-db', 'ovn-ovsdb-server-ic-nb', 'ovn-ovsdb-server-ic-sb'],
  ...['ovn-db@ic_nb', 'ovn-db@ic_sb'],
];

/** With it, ovn-ctl gives northd its words, and starts and stops no database. */
const NORTHD_OPTIONS_FILE = '/etc/ovn/ovn-northd-db-params.conf';

/** Without `spec`, OVN's. */
function listUnits(spec: MemberSpec | undefined): string[] {
  const names = spec?.databases.map(({ name }) => name) ?? ['OVN_Northbound'];
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  return [...(has(/^OVN_(North|South)/) ? OVN_UNITS : []), ...(has(/^OVN_IC_/) ? OVN_IC_UNITS : [])];
}

/** For any POSIX shell. Where systemd is not the init, as in a container, no unit can run and it prints nothing. */
export const scriptUnits = (spec: MemberSpec | undefined): string => `if [ -d /run/systemd/system ]; then
  for unit in ${listUnits(spec).join(' ')}; do
    echo unit: $(systemctl show --property=Id,LoadState,SubState,UnitFileState "$unit.service" 2>&1)
  done
  northd=$(systemctl show --property=ExecStart,Environment,EnvironmentFiles ${NORTHD}.service 2>&1)
  case $northd in *ovn-ctl*)
    { echo "$northd"; echo "$northd" | sed -n 's/^EnvironmentFiles=\\(.*\\) (.*/\\1/p' | xargs -r grep -hs '^[^#]'; } |
      grep -qE -e '--ovn-manage-ovsdb=no|--no-ovn-manage-ovsdb' || [ -e ${NORTHD_OPTIONS_FILE} ] || echo northd:databases
  esac
fi`;

export interface Units {
  /** By their real names, once each, however many aliases they have. */
  installed: { name: string; masked: boolean; running: boolean }[];
  /** northd's unit starts and stops the databases too, as Red Hat's does. */
  northdRunsDatabases: boolean;
  /** What systemctl said in place of an answer. */
  error?: string;
}

export function readUnits(answers: Answers): Units {
  const installed = new Map<string, Units['installed'][number]>();
  let error: string | undefined;
  for (const line of answers('unit')) {
    const [id, load, state, file] = ['Id', 'LoadState', 'SubState', 'UnitFileState'].map(
      (key) => new RegExp(`\\b${key}=(\\S+)`).exec(line)?.[1],
    );
    if (id === undefined || load === undefined) error = line || 'systemctl said nothing';
    else if (load !== 'not-found') {
      const name = id.replace(/\.service$/, '');
      // The alias of a masked unit may fail to load instead. A mask in /run is gone at the next boot.
      const masked = file === 'masked' || (load === 'masked' && file !== 'masked-runtime');
      installed.set(name, { name, masked, running: state === 'running' });
    }
  }
  return { installed: [...installed.values()], northdRunsDatabases: answers('northd').length > 0, error };
}

function pointNorthdAtVip({ vip, databases }: MemberSpec): string[] {
  const options = [
    ...databases.map(({ key, clientPort, tls }) => `--ovn${key}-db=${connectTarget(vip, clientPort, tls)}`),
    ...keyOptions(databases.findLast(({ tls }) => tls)?.tls),
  ];
  return ['sh', '-c', `echo ${joinWords(options)} >${NORTHD_OPTIONS_FILE}`];
}

/** northd's unit is the site's own unless the agent runs northd. `member` is that node's. */
export function judgeUnits(units: Units, spec: MemberSpec | undefined, member?: Member): NodeProblem[] {
  const serving = member !== undefined && isRunning(member);
  const { installed, northdRunsDatabases } = units;
  const ownNorthd = installed.find(({ name }) => name === NORTHD && !spec?.companion);
  // The servers of an adopted member may be in a unit's cgroup still, and stopping that unit would end them.
  const mayStop = (name: string): boolean => !serving || (name === NORTHD && !northdRunsDatabases);
  const rivals = installed.filter(
    (unit) => unit !== ownNorthd && (!unit.masked || (unit.running && mayStop(unit.name))),
  );
  const problems = [true, false].flatMap((stop): NodeProblem[] => {
    const names = rivals.map(({ name }) => name).filter((name) => mayStop(name) === stop);
    if (names.length === 0) return [];
    const why = `a boot or a package upgrade would run ovn-ctl beside Baton, through ${names.join(', ')}`;
    return [
      { code: 'units-unmasked', why, mend: ['systemctl', 'mask', ...(stop ? ['--now'] : []), ...names] },
    ];
  });
  if (spec?.northdProgram && ownNorthd && !ownNorthd.masked && northdRunsDatabases) {
    const why = `${NORTHD}'s unit starts and stops the databases too, until it is told where they are`;
    problems.push({ code: 'northd-runs-databases', why, mend: pointNorthdAtVip(spec) });
  }
  return problems;
}
