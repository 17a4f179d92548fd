import { describe, expect, test, vi } from 'vitest';
import { toStoreRecord } from '../../../../agents/lib/cib/cibadmin';
import * as signals from '../../../../orchestrator/core/terminal/signals';
import { adopt } from '../../../../orchestrator/operations/adopt/adopt';
import { HAS_PACEMAKER } from '../../cib-file';
import { ScriptedCluster } from './scripted-cluster';

/** The cluster acts at once, so whatever is not there at the first look never comes. */
function prepare(kind: 'clone' | 'bundle') {
  const cluster = new ScriptedCluster(kind);
  let interruption = new AbortController();
  vi.spyOn(signals, 'catchSignals').mockImplementation(() => (interruption = new AbortController()).signal);
  return {
    cluster,
    run: (options = {}) => {
      cluster.effects.length = 0;
      return adopt({ timeout: 1, param: {}, snapshot: false, yes: true, ...options });
    },
    interrupt: () => interruption.abort(),
    /** Runs `act` after the first such effect. */
    once: (effect: string, act: () => unknown) => {
      cluster.after = (each) => {
        if (each !== effect) return undefined;
        cluster.after = () => undefined;
        return act();
      };
    },
  };
}

const onAll = (step: string) => ['n1', 'n2', 'n3'].map((node) => `${node}: ${step}`);
const fail = () => Promise.reject(new Error('it broke'));

describe.skipIf(!HAS_PACEMAKER)("a clone (needs Pacemaker's tools)", () => {
  test('changes its agent in maintenance, the backups first, and changes back', async () => {
    const { cluster, run } = prepare('clone');
    expect(await run()).toMatchObject({ agent: 'baton', changed: true, converged: true, master: 'n1' });
    expect(cluster.effects).toEqual([
      ...[...onAll('inspect'), ...onAll('try-ports')],
      ...['cib: ovn holding held', ...onAll('inspect'), 'cib: ovn changing held floor'],
      ...['n2: stand-down', 'n3: stand-down', 'n1: take-over', 'cib: baton changing held floor'],
      ...['refresh', 'cib: baton finished floor'],
    ]);
    expect(cluster.said.slice(1)).toEqual([
      'In maintenance; waiting for Pacemaker to let go.',
      'Stopped on n2, n3.',
      'The master on n1 is ready for its new agent.',
      'The agent is ocf:baton:ovndb-servers; probing.',
      'Out of maintenance.',
      'Waiting for the members.',
      'ovn runs ocf:baton:ovndb-servers, with the master on n1.',
    ]);
    expect([(await run()).changed, cluster.effects]).toEqual([false, []]);

    expect(await run({ revert: true })).toMatchObject({ agent: 'stock', converged: true });
    expect(cluster.effects).toEqual([
      ...onAll('inspect'),
      ...['cib: baton holding held floor', ...onAll('inspect'), 'cib: baton changing held floor'],
      ...['n2: stand-down', 'n3: stand-down', 'n1: give-back', 'cib: ovn changing held floor'],
      ...['refresh', 'cib: ovn'],
    ]);
  });

  test('goes back when a step fails', async () => {
    const { cluster, run, once } = prepare('clone');
    once('n1: take-over', fail);
    await expect(run()).rejects.toThrow('n1: it broke. The agent is ocf:ovn:ovndb-servers as before');
    expect(cluster.effects.slice(-4)).toEqual([
      'n1: give-back',
      'cib: ovn changing held floor',
      'refresh',
      'cib: ovn',
    ]);
  });

  test('stays in maintenance if it cannot go back, and the next run finishes', async () => {
    const { cluster, run } = prepare('clone');
    cluster.after = (effect) => effect === 'n2: stand-down' && fail();
    await expect(run()).rejects.toThrow(
      /Going back failed too \(n2: it broke\), so ovn stays in maintenance/,
    );
    await expect(run()).rejects.toThrow('n2: it broke. ovn stays in maintenance');
    cluster.after = () => undefined;
    await run();
    expect(await cluster.describe()).toBe('baton finished floor');
  });

  test('heeds a signal only until a server is touched', async () => {
    const { cluster, run, once, interrupt } = prepare('clone');
    once('cib: ovn holding held', interrupt);
    await expect(run()).rejects.toThrow('interrupted. The agent is ocf:ovn:ovndb-servers as before');
    expect(cluster.effects.slice(-3)).toEqual(['n3: inspect', 'cib: ovn holding held', 'cib: ovn']);
    once('n2: stand-down', interrupt);
    await run();
    expect(await cluster.describe()).toBe('baton finished floor');
  });

  test('changes nothing more once another run has taken over', async () => {
    const { cluster, run, once } = prepare('clone');
    const other = {
      format: 1,
      token: 'x',
      towards: 'baton',
      stage: 'changing',
      provider: 'ovn',
      parameters: {},
    };
    once('n1: take-over', () =>
      cluster.cibadmin(toStoreRecord('ovn', 'baton-adoption-ovn', JSON.stringify(other))),
    );
    await expect(run()).rejects.toThrow(
      /^another baton adopt has taken over, so this one changes nothing more$/,
    );
    expect(cluster.effects.at(-1)).toBe('n1: take-over');
  });

  test('keeps its new agent if a backup does not come back', async () => {
    const { cluster, run, once } = prepare('clone');
    once('refresh', () => cluster.down.add('n3'));
    expect(await run()).toMatchObject({ agent: 'baton', converged: false, master: 'n1' });
    expect(cluster.said.at(-1)).toContain('not all is well (timed out after');
  });
});

describe.skipIf(!HAS_PACEMAKER)("a bundle (needs Pacemaker's tools)", () => {
  const LET_IN = ['cib: baton finished floor -n3', 'cib: baton finished floor'];

  test('tries the image on each backup, changes its agent with the master alone, and changes back', async () => {
    const { cluster, run } = prepare('bundle');
    expect(await run()).toMatchObject({ agent: 'baton', changed: true, converged: true, master: 'n1' });
    expect(cluster.effects).toEqual([
      ...['cib: ovn -n2', 'cib: ovn', 'cib: ovn -n3', 'cib: ovn'],
      ...['cib: ovn -n2 -n3', 'n1: write position', 'cib: baton finished floor -n2 -n3', ...LET_IN],
    ]);
    expect(cluster.said.slice(1)).toEqual([
      'n2: restarting the backup from the new image',
      'n3: restarting the backup from the new image',
      'Stopping the backups; n1 goes on serving',
      'n1: restarting the master with ocf:baton:ovndb-servers',
      'n2: starting the backup',
      'n3: starting the backup',
      'ovn runs ocf:baton:ovndb-servers, with the master on n1.',
    ]);

    await run({ revert: true });
    expect(cluster.effects).toEqual([
      ...['cib: baton finished floor -n2 -n3', 'cib: ovn finished -n2 -n3', 'n1: erase position'],
      ...['cib: ovn finished -n3', 'cib: ovn finished'],
    ]);
  });

  test('lets the backups in again after a signal before the switch', async () => {
    const { cluster, run, once, interrupt } = prepare('bundle');
    once('cib: ovn -n2 -n3', interrupt);
    await expect(run()).rejects.toThrow(/^interrupted. The agent is as before$/);
    expect(cluster.effects.slice(-2)).toEqual(['cib: ovn -n2 -n3', 'cib: ovn']);
  });

  test('goes on if the switch was made though its tool failed', async () => {
    const { cluster, run, once } = prepare('bundle');
    once('cib: baton finished floor -n2 -n3', fail);
    expect(await run()).toMatchObject({ converged: true });
    expect(cluster.effects.slice(-2)).toEqual(LET_IN);
  });

  test('keeps the backups out while there is no master, and the next run lets them in', async () => {
    const { cluster, run, once } = prepare('bundle');
    once('cib: baton finished floor -n2 -n3', () => cluster.down.add('n1'));
    await expect(run()).rejects.toThrow('n1 has every write, so the others stay out');
    cluster.down.clear();
    expect(await run()).toMatchObject({ changed: true, converged: true });
    expect(cluster.effects).toEqual(LET_IN);
  });

  test('starts the next backup though one does not come back', async () => {
    const { cluster, run, once } = prepare('bundle');
    once('n1: write position', () => cluster.down.add('n2'));
    expect(await run()).toMatchObject({ converged: false, master: 'n1' });
    expect(cluster.effects.slice(-2)).toEqual(LET_IN);
  });

  test('does not write over a record of adoption that it cannot read', async () => {
    const { cluster, run } = prepare('bundle');
    await cluster.cibadmin(toStoreRecord('ovn', 'baton-adoption-ovn', '{"format":2}'));
    await expect(run()).rejects.toMatchObject({ reason: { code: 'unreadable-record' } });
    expect(cluster.effects).toEqual([]);
  });
});
