import { randomBytes } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DirectoryStore } from '../../../../orchestrator/snapshots/locations/directory';
import { Unreached } from '../../../../orchestrator/nodes/stream';
import { Nodes } from '../../../../orchestrator/nodes/nodes';

const NODES = ['n1', 'n2', 'n3'];
const PATH = `it's a "$(place)" *`;

/** Three nodes on this machine, each with a folder for its root, or all with one. */
function build({ shared = false, noLogin = [] as string[], offline = [] as string[] } = {}) {
  const root = mkdtempSync(join(tmpdir(), 'baton-directory-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const on = (node: string, ...rest: string[]) => join(root, shared ? 'all' : node, PATH, ...rest);
  for (const node of NODES) mkdirSync(on(node), { recursive: true });
  const local = new Nodes({}, 'here');
  const store = new DirectoryStore(
    { name: 'disk', kind: 'directory', path: `/${PATH}`, copies: 2 },
    {
      resource: 'db',
      hosts: NODES.map((node) => ({ node, online: !offline.includes(node) })),
      shell: {
        start: (node, script) =>
          noLogin.includes(node)
            ? Promise.reject(new Unreached('cannot log in'))
            : local.start('here', { ...script, args: [on(node), ...script.args.slice(1)] }),
      },
    },
  );
  const keep = async (name: string, content = Buffer.from('rows')) => {
    const draft = await store.begin(name);
    await draft.put('nb.db', [content]);
    return draft.commit(`{"name":"${name}"}`);
  };
  const names = async () => (await store.list()).snapshots.map(({ name }) => name);
  return { store, on, keep, names };
}

describe('a directory', () => {
  test('keeps a snapshot on two nodes, private, and gives it back from either', async () => {
    const { store, on, keep, names } = build();
    const content = randomBytes(700_000);
    expect(await keep('a', content)).toEqual({ nodes: ['n1', 'n2'], warnings: [] });
    const copies = ['n1', 'n2'].map((node) => ({ node, manifest: '{"name":"a"}' }));
    expect(await store.list()).toEqual({ snapshots: [{ name: 'a', copies }], warnings: [] });
    for (const path of [['db'], ['db', 'a'], ['db', 'a', 'nb.db'], ['db', 'a', 'manifest.json']])
      expect(statSync(on('n2', ...path)).mode & 0o77).toBe(0);

    rmSync(on('n1', 'db', 'a', 'nb.db'));
    expect((await buffer(store.get('a', 'nb.db', 'n2'))).equals(content)).toBe(true);
    await expect(buffer(store.get('a', 'nb.db', 'n1'))).rejects.toThrow('n1: there is no such file');
    await expect(store.begin('a')).rejects.toThrow('snapshot-exists');
    expect(await store.remove('a')).toEqual({ nodes: ['n1', 'n2'], warnings: [] });
    expect(await names()).toEqual([]);
    expect(readdirSync(on('n1', 'db'))).toEqual([]);
  });

  test('never lists what is half-written, and leaves nothing of it', async () => {
    const { store, on, names } = build();
    const draft = await store.begin('a');
    await draft.put('nb.db', [Buffer.from('rows')]);
    function* failing() {
      yield Buffer.from('some');
      throw new Error('the source died');
    }
    await expect(draft.put('sb.db', failing())).rejects.toThrow('the source died');
    expect(await names()).toEqual([]);
    await draft.discard();
    expect(NODES.slice(0, 2).flatMap((node) => readdirSync(on(node, 'db')))).toEqual([]);
  });

  test('replaces a node that fails on the way', async () => {
    const { store, on } = build();
    const draft = await store.begin('a');
    await draft.put('nb.db', [Buffer.from('north')]);
    rmSync(on('n1'), { recursive: true });
    await draft.put('sb.db', [randomBytes(500_000), randomBytes(500_000)]);
    expect(await draft.commit('{}')).toEqual({ nodes: ['n2', 'n3'], warnings: [] });
    expect(String(await buffer(store.get('a', 'nb.db', 'n3')))).toBe('north');
    expect(await buffer(store.get('a', 'sb.db', 'n3'))).toHaveLength(1_000_000);
  });

  test('keeps what it can where other nodes cannot be reached, and says so', async () => {
    const { store, keep } = build({ noLogin: ['n1'], offline: ['n3'] });
    expect(await keep('a')).toEqual({
      nodes: ['n2'],
      warnings: ['a is kept on n2 only, not on 2 members (n1: cannot log in; n3: it is offline)'],
    });
    expect((await store.list()).warnings).toHaveLength(2);
    await expect(build({ noLogin: NODES }).store.list()).rejects.toThrow('cannot use location disk');
  });

  test('works on a mount that the nodes share', async () => {
    const { store, on, keep } = build({ shared: true });
    expect((await keep('a')).warnings).toEqual([]);
    expect(readdirSync(on('n1', 'db'))).toEqual(['a']);
    expect((await store.remove('a')).warnings).toEqual([]);
    expect(readdirSync(on('n1', 'db'))).toEqual([]);
  });

  test('follows no name and no link out of a snapshot', async () => {
    const { store, on, keep } = build();
    await keep('a');
    for (const name of ['../a', '/etc/passwd', '.', '', '-rf', 'a\nb']) {
      await expect(buffer(store.get('a', name, 'n1'))).rejects.toThrow('cannot name');
      await expect(store.remove(name)).rejects.toThrow('cannot name');
    }
    symlinkSync(on('n2', 'db', 'a', 'nb.db'), on('n1', 'db', 'a', 'link'));
    await expect(buffer(store.get('a', 'link', 'n1'))).rejects.toThrow('it is a link');
    symlinkSync(on('n1', 'db'), on('n3', 'db'));
    await expect(store.probe('n3')).rejects.toThrow('is a link');
  });

  test('is probed on each node, and made only when asked', async () => {
    const { store, on } = build();
    await store.probe('n1');
    expect(readdirSync(on('n1', 'db'))).toEqual([]);
    rmSync(on('n2'), { recursive: true });
    await expect(store.probe('n2')).rejects.toThrow('does not exist');
    await store.probe('n2', true);
    rmSync(on('n3'), { recursive: true });
    writeFileSync(on('n3'), '');
    await expect(store.probe('n3', true)).rejects.toThrow('is not a directory');
  });

  test('sweeps only drafts that were abandoned long ago', async () => {
    const { store, on, keep } = build();
    await keep('a');
    for (const name of ['.draft-old', '.draft-new']) mkdirSync(on('n1', 'db', name));
    for (const name of ['.draft-old', 'a']) utimesSync(on('n1', 'db', name), 1, 1);
    await store.sweep();
    expect(readdirSync(on('n1', 'db'))).toEqual(['.draft-new', 'a']);
  });

  test('gives up on a node that is silent', async () => {
    const script = { text: 'exec sleep 20', args: [], patience: 200 };
    await expect(new Nodes({}, 'here').read('here', script)).rejects.toThrow('no answer within 0.2s');
  });
});
