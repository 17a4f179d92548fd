// Real Ansible in the lab's hub, with the collection built and installed as a site would.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, OPERATOR, RELEASES, SCHEMA_FOLDER } from '../../orchestrator/lab/layout';
import { sh } from './steps';

const SITE = '/root/site';
const RUNS = '/var/tmp/runs';
const BROKEN = '/var/tmp/broken';

const SETTINGS = `[defaults]
inventory = inventory
remote_user = ${OPERATOR}
interpreter_python = /usr/bin/python3
gathering = explicit
[ssh_connection]
pipelining = true
`;

/** Each YAML block of the page, under the file name on its first line. */
export const EXAMPLES = Object.fromEntries(
  [
    ...readFileSync(join(import.meta.dirname, '../../docs/guide/ansible.md'), 'utf8').matchAll(
      /^```yaml\n# (\S+)\n(.*?)^```/gms,
    ),
  ].map(([, name, text]) => [name, text]),
);

/** The inventory's names are not the cluster's. */
export const hostOf = (node: string) => `db-${node}`;

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite(lab: Lab) {
  const folder = `${lab.locate(HUB)}/root${SITE}`;
  const write = (name: string, content: string | object) =>
    writeFileSync(join(folder, name), typeof content === 'string' ? content : stringify(content));
  const copy = (source: string, name = basename(source)) =>
    cpSync(source, join(folder, name), { recursive: true });
  const listHosts = (nodes: string[]) =>
    write(
      'inventory',
      `[ovn_dbs]\n${nodes.map((node) => `${hostOf(node)} ansible_host=${node}\n`).join('')}[ovn_chassis]\n${lab.chassis.map((host) => `compute-${host} ansible_host=${host}\n`).join('')}`,
    );

  async function run(line: string) {
    const { exitCode, stdout, stderr } = await lab.exec(HUB, ['sh', '-ec', `cd ${SITE}; ${line}`], {
      reject: false,
    });
    const recaps = [
      ...stdout.matchAll(/^db-(n\d) +: ok=\d+ +changed=(\d+) +unreachable=\d+ +failed=(\d+)/gm),
    ];
    const nodesWith = (column: number) => recaps.filter((row) => row[column] !== '0').map((row) => row[1]);
    return { exitCode, changed: nodesWith(2), failed: nodesWith(3), output: stdout + stderr };
  }

  function play(words: string, variables = {}) {
    write('variables.json', JSON.stringify(variables));
    return run(`ansible-playbook ${words} -e @variables.json`);
  }

  mkdirSync(folder);
  write('ansible.cfg', SETTINGS);
  listHosts(lab.nodes);
  copy(join(import.meta.dirname, '../../playbooks'), 'collection');
  const built = await run(
    'ansible-galaxy collection build collection; rm -r collection; ansible-galaxy collection install --offline baton-ha-*.tar.gz',
  );
  expect(built.exitCode, built.output).toBe(0);
  return { write, copy, listHosts, run, play };
}

/** Checks that a run succeeded and changed exactly these nodes, and gives its output. */
export async function expectChanged(running: ReturnType<Site['run']>, changed: (string | undefined)[]) {
  const { output, ...result } = await running;
  expect(output).toContain('PLAY RECAP');
  expect(result, output).toEqual({ exitCode: 0, failed: [], changed: changed.toSorted() });
  return output;
}

export async function expectFailure(running: ReturnType<Site['run']>, text: string | RegExp) {
  const { exitCode, output, changed } = await running;
  expect(exitCode, output).toBe(2);
  expect(output).toMatch(text);
  return changed;
}

/** Gives every node an `update-ovn` that installs the release, notes that it ran, and then fails if the node is broken. */
export async function offerRelease(lab: Lab, name: string, release) {
  const script = `#!/bin/sh -e\n${lab.stageRelease(name, release)}\necho >>${RUNS}\n[ ! -e ${BROKEN} ]\n`;
  for (const node of lab.nodes) {
    writeFileSync(lab.diskPath(node, '/usr/local/sbin/update-ovn'), script, { mode: 0o755 });
    await sh(lab, node, `: >${RUNS}; ln -sfn ${RELEASES}/${name} /var/tmp/new-ovn`);
  }
}

export const UPDATE_TASKS = [{ name: 'Update OVN', 'ansible.builtin.command': '/usr/local/sbin/update-ovn' }];
export const IS_UP_TO_DATE = `cmp -s /var/tmp/new-ovn/ovn-sb.ovsschema ${SCHEMA_FOLDER}/ovn-sb.ovsschema`;

export const breakNode = (lab: Lab, node) => sh(lab, node, `touch ${BROKEN}`);
export const mendNode = (lab: Lab, node) => sh(lab, node, `rm ${BROKEN}`);

/** How often `update-ovn` has run on each of `nodes` since the release was offered. */
export const countRuns = (lab: Lab, nodes) =>
  Promise.all(nodes.map(async (node) => Number(await sh(lab, node, `wc -l <${RUNS}`))));

/** The configuration with its epoch, which any write to it raises. */
export const readConfiguration = (lab: Lab) =>
  sh(lab, 'n1', `cibadmin --query | grep -o ' epoch="[0-9]*"'; cibadmin --query --scope configuration`);
