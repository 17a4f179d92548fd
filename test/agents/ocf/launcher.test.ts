import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readXml, select } from '../../../agents/lib/system/xml';

const BATON = join(import.meta.dirname, '../../../dist/baton.cjs');
const STOCK = '/usr/share/ovn/scripts/ovndb-servers.ocf';
const root = mkdtempSync(join(tmpdir(), "baton's root "));

beforeAll(() => execa(process.execPath, [BATON, 'install-agents', '--ocf-root', root]));
afterAll(() => rmSync(root, { recursive: true }));

/** Only actions that neither look at the host nor ask a cluster are run here. */
function agent(action, parameters: object = {}, variables = {}) {
  const typed = Object.entries(parameters).map(([name, value]) => [`OCF_RESKEY_${name}`, value]);
  const env = { PATH: process.env.PATH, OCF_CHECK_LEVEL: '0', ...Object.fromEntries(typed), ...variables };
  return execa(join(root, 'resource.d/baton/ovndb-servers'), [action], {
    env,
    extendEnv: false,
    reject: false,
  });
}

function defaultsOf(metaData) {
  const parameters = select(readXml(metaData, 'meta-data'), 'parameters', 'parameter');
  return Object.fromEntries(
    parameters.map((each) => [each.attributes.name, select(each, 'content')[0]!.attributes.default]),
  );
}

test('meta-data needs no parameters, and gives the defaults', async () => {
  expect(defaultsOf((await agent('meta-data')).stdout)).toMatchObject({
    master_ip: undefined,
    sb_master_port: '6642',
    manage_northd: 'no',
  });
});

test.skipIf(!existsSync(STOCK))(
  "every parameter of the stock agent is there (needs OVN's package)",
  async () => {
    const names = [...(await readFile(STOCK, 'utf8')).matchAll(/<parameter name="(\w+)"/g)].map(
      ([, name]) => name,
    );
    expect(names.length).toBeGreaterThan(10);
    expect(Object.keys(defaultsOf((await agent('meta-data')).stdout))).toEqual(expect.arrayContaining(names));
  },
);

describe('validate-all', () => {
  test.for([
    { master_ip: '192.0.2.1' },
    { master_ip: ' [2001:DB8::1] ', manage_northd: 'Yes', listen_on_master_ip_only: '0', nb_master_port: '' },
  ])('accepts %j', async (parameters) => {
    expect((await agent('validate-all', parameters)).exitCode).toBe(0);
  });

  test.for([
    [{ master_ip: '' }, 6, 'master_ip is required'],
    [{ master_ip: 'ovn\n.example' }, 6, 'master_ip must be an IP address, not "ovn\\n.example"'],
    [{ manage_northd: 'maybe' }, 6, 'manage_northd must be yes or no'],
    [{ sb_master_port: '70000' }, 6, 'sb_master_port must be a whole number from 1 to 65535'],
    [{ nb_peer_port: '6641' }, 6, 'nb_peer_port must differ from nb_master_port'],
    [{ nb_master_protocol: 'udp' }, 6, 'nb_master_protocol must be tcp or ssl'],
    [{ peer_address: '192.0.2.1' }, 2, 'peer_address must differ from master_ip'],
  ] as const)('refuses %j', async ([parameters, exitCode, reason]) => {
    expect(await agent('validate-all', { master_ip: '192.0.2.1', ...parameters })).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(`ocf-exit-reason:${reason}`),
    });
  });
});

test('an unknown action is unimplemented, and a bare notify succeeds', async () => {
  for (const action of ['reload', 'background']) expect((await agent(action)).exitCode).toBe(3);
  expect((await agent('notify')).exitCode).toBe(0);
});

test('a failure goes to HA_LOGFILE, and only its reason to stderr', async () => {
  const HA_LOGFILE = join(root, 'pacemaker.log');
  const { stderr } = await agent(
    'validate-all',
    {},
    { HA_LOGFILE, OCF_RESOURCE_INSTANCE: 'db:1', OCF_EXIT_REASON_PREFIX: 'why:' },
  );
  expect(stderr).toBe('why:master_ip is required');
  expect(await readFile(HA_LOGFILE, 'utf8')).toMatch(
    / ovndb-servers\(db\)\[\d+\]: ERROR: validate-all: master_ip is required\n$/,
  );
});

test('the manual lists every parameter', async () => {
  const manual = await readFile(join(import.meta.dirname, '../../../docs/reference/parameters.md'), 'utf8');
  const names = Object.keys(defaultsOf((await agent('meta-data')).stdout));
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
