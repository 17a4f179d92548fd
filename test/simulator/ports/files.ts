import type { Files, FileStatus, Storage } from '../../../agents/member/ports/ports';
import { type Content, contentOf, flush, type Inode, stateOf } from '../model/disk';
import type { Process } from '../model/process';
import { DATA_FOLDER, EPOCH } from '../model/world';
import { call, synchronous } from './calls';

const systemError = (code: string, path: string) => Object.assign(new Error(`${code}: ${path}`), { code });

const statusOf = ({ ino, states, modified, linked }: Inode): FileStatus => ({
  ino,
  size: states.length,
  mtime: new Date(EPOCH + modified),
  mtimeMs: EPOCH + modified,
  ctimeMs: EPOCH + Math.max(modified, linked),
});

export function openFiles(process: Process): { files: Files; storage: Storage } {
  const { world, node } = process;
  const reading = <Words extends unknown[], Result>(name: string, act: (...words: Words) => Result) =>
    synchronous(process, { name, Failure: Error }, act);
  const changing = <Words extends unknown[]>(name: string, act: (...words: Words) => void) =>
    synchronous(process, { name, Failure: Error, changes: true }, act);

  const diskOf = (path: string) => (path.startsWith(DATA_FOLDER) ? node.disk : node.memory);
  const find = (path: string) => diskOf(path).files.get(path);
  const exists = (path: string) => find(path) !== undefined || diskOf(path).folders.has(path);
  function open(path: string): Inode {
    const inode = find(path);
    if (!inode) throw systemError('ENOENT', path);
    return inode;
  }
  function write(path: string, ...states: Inode['states']): Inode {
    const disk = diskOf(path);
    if (disk === node.disk && node.space === 'full') throw systemError('ENOSPC', path);
    const inode = find(path) ?? disk.create(path, world.now);
    if (disk !== node.memory) inode.states.push(...states);
    // An equal text stays, since it is quicker to look up than a new one.
    else if (states.length !== 1 || inode.states.length !== 1 || states[0] !== inode.states[0])
      inode.states = states;
    inode.modified = world.now;
    return inode;
  }
  function rename(from: string, to: string): void {
    const [inode, replaced] = [open(from), find(to)];
    // Of two names for one file, both stay.
    if (inode === replaced) return;
    diskOf(to).setNames([
      [from, undefined],
      [to, inode],
    ]);
    world.ledger.checkKept(node, contentOf(replaced));
  }
  function moveDurably(from: string, to: string): void {
    flush(open(from));
    rename(from, to);
    diskOf(to).flushNames();
  }

  const files: Files = {
    read: reading('files.read', (path) => {
      const inode = find(path);
      return inode && (stateOf(inode) as string);
    }),
    exists: synchronous(process, { name: 'files.exists' }, exists),
    stat: reading('files.stat', (path) => statusOf(open(path))),
    statIfThere: reading('files.statIfThere', (path) => find(path) && statusOf(open(path))),
    stamp: reading('files.stamp', (path) => {
      const inode = find(path);
      return inode && `${inode.ino} ${inode.states.length}`;
    }),
    list: reading('files.list', (folder) => {
      const prefix = `${folder}/`;
      return [...diskOf(folder).files.keys()]
        .filter((path) => path.startsWith(prefix))
        .map((path) => path.slice(prefix.length));
    }),
    makeFolder: changing('files.makeFolder', (folder) => diskOf(folder).folders.add(folder)),
    write: changing('files.write', (path, text) => write(path, text)),
    append: changing('files.append', (path, text) =>
      write(path, `${find(path) ? (stateOf(open(path)) as string) : ''}${text}`),
    ),
    replace: changing('files.replace', (path, text) => write(path, text)),
    rename: changing('files.rename', rename),
    link: changing('files.link', (from, to) => {
      if (find(to)) throw systemError('EEXIST', to);
      open(from).linked = world.now;
      diskOf(to).setNames([[to, open(from)]]);
    }),
    copy: changing(
      'files.copy',
      (from, to) => (write(to, ...open(from).states).readable = open(from).readable),
    ),
    truncate: changing('files.truncate', (path, records) => {
      Object.assign(open(path), { readable: undefined }).states.length = records;
    }),
    remove: changing('files.remove', (path) => {
      const inode = find(path);
      if (!inode) return;
      diskOf(path).setNames([[path, undefined]]);
      world.ledger.checkKept(node, contentOf(inode));
    }),
    flush: changing('files.flush', (path) =>
      diskOf(path).folders.has(path) ? diskOf(path).flushNames() : flush(open(path)),
    ),
    writeDurably: changing('files.writeDurably', (path, text) => {
      write(`${path}.new`, text);
      moveDurably(`${path}.new`, path);
    }),
    moveDurably: changing('files.moveDurably', moveDurably),
  };

  const runTool = <Result>(name: string, act: () => Result) =>
    call(process, { name, Failure: Error, changes: true }, { takes: world.dice.between(10, 200), act });
  const read = (path: string): Content => contentOf(open(path))!;
  const storage: Storage = {
    inspect: reading('storage.inspect', ({ file }) =>
      !find(file) ? 'missing' : contentOf(find(file)) ? 'usable' : 'damaged',
    ),
    findDamage: reading('storage.findDamage', (path) => open(path).readable),
    hold: reading('storage.hold', ({ file }) => {
      const { states } = open(file);
      const inode = open(file);
      let searched = 0;
      return {
        isReplaced: () => find(file) !== inode,
        async onWipes(handle) {
          const end = states.length;
          const findWipe = (byte: number) => {
            const before = states.slice(0, byte) as Content[];
            const record = before.findLast(({ record, hasRow }) => record ?? !hasRow)?.record;
            return record && !(states[byte] as Content).hasRow ? { byte, record } : [];
          };
          if (states.some((state, at) => at > 0 && at >= searched && !(state as Content).hasRow))
            await handle(states.flatMap((_, byte) => findWipe(byte)));
          searched = end;
        },
        copyBefore: ({ byte }, to) =>
          runTool('storage.copyBefore', () => void write(to, ...states.slice(0, byte))),
        close: () => undefined,
      };
    }),
    create: changing('storage.create', (path, release) =>
      write(path, { release: release as number, writes: 0n }),
    ),
    compact: (from, to) => runTool('storage.compact', () => void write(to, read(from))),
    convert: (from, { key }, to) =>
      runTool('storage.convert', () => {
        if (world.conversions === 'fail') throw new Error('a row breaks a constraint');
        world.ledger.checkConversion(node, key, read(from));
        const empty = { release: node.installed, writes: 0n };
        write(to, empty, world.conversions ? empty : { ...read(from), release: node.installed });
      }),
    measureSpareMemory: () => world.dice.pick([1 << 20, 1 << 30]),
    measureFiles: () => 1,
    observeDisk: reading('storage.observeDisk', () => node.space),
    readFork: (_, { at }) => runTool('storage.readFork', () => ({ tag: at.tag, marks: [] })),
    findLostWrites: (path, { file }) =>
      runTool('storage.findLostWrites', () => ({
        holds: read(path).writes & ~read(file).writes ? 'lost' : 'nothing',
        rows: {},
      })),
  };
  return { files, storage };
}
