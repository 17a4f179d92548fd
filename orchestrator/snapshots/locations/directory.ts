import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../agents/lib/system/errors';
import { BUILT_IN_PATH, type DirectoryLocation } from '../../../schemas/location';
import { Refusal } from '../../core/exit';
import type { Host } from './decide/status';
import { type Call, DirectoryDraft } from './directory-draft';
import { FIND, GET, IF_MISSING, LIST, PROBE, REMOVE, SWEEP } from './directory-scripts';
import { type Job, Unreached } from '../../nodes/stream';
import type { Nodes } from '../../nodes/nodes';
import {
  byName,
  type Draft,
  isStoredName,
  type Listing,
  type Outcome,
  requireStoredNames,
  type Store,
  type StoredCopy,
} from './store';

const PROBE_LIMIT = 15_000;

interface DirectoryPlace {
  resource: string;
  /** In the order in which they are given copies. */
  hosts: Host[];
  shell: Pick<Nodes, 'start'>;
}

/** The same path on every member's node. */
export class DirectoryStore implements Store {
  constructor(
    readonly location: DirectoryLocation,
    private readonly place: DirectoryPlace,
  ) {}

  get nodes(): string[] {
    return this.place.hosts.map(({ node }) => node);
  }

  /** Baton's own directory is made when needed. Another that is missing may be a disk that is not mounted. */
  private get isOwn(): boolean {
    return this.location.path === BUILT_IN_PATH;
  }

  async start(node: string, text: string, { args = [], ifMissing, patience }: Call = {}): Promise<Job> {
    const { hosts, shell, resource } = this.place;
    const host = hosts.find((each) => each.node === node);
    if (!host?.online) throw new Unreached(host ? 'it is offline' : 'it is not a member');
    return shell.start(node, {
      text: IF_MISSING[ifMissing ?? (this.isOwn ? 'createAll' : 'fail')] + text,
      args: [this.location.path, resource, ...args],
      patience,
    });
  }

  async run(node: string, text: string, call?: Call): Promise<string> {
    return (await this.start(node, text, call)).finish();
  }

  /** The directory's parents are never made. */
  async probe(node: string, create = false): Promise<void> {
    const ifMissing = create && !this.isOwn ? 'create' : undefined;
    await this.run(node, PROBE, { args: [randomUUID()], ifMissing, patience: PROBE_LIMIT });
  }

  async begin(snapshot: string): Promise<Draft> {
    requireStoredNames(snapshot);
    const { answers } = await this.askAll(FIND, snapshot);
    const holder = answers.find(({ said }) => said !== '');
    if (!holder) return DirectoryDraft.begin(this, snapshot);
    const why = `location ${this.location.name} already has a snapshot ${snapshot}, on ${holder.node}`;
    throw new Refusal({ code: 'snapshot-exists', why });
  }

  async list(): Promise<Listing> {
    const { answers, warnings } = await this.askAll(LIST);
    const found = new Map<string, StoredCopy[]>();
    for (const { node, said } of answers) {
      for (const line of said.split('\n')) {
        const [name = '', encoded = ''] = line.split(' ');
        const manifest = Buffer.from(encoded, 'base64').toString();
        if (isStoredName(name)) found.set(name, [...(found.get(name) ?? []), { node, manifest }]);
      }
    }
    return { snapshots: [...found].map(([name, copies]) => ({ name, copies })).sort(byName), warnings };
  }

  async *get(snapshot: string, file: string, node: string): AsyncGenerator<Buffer> {
    requireStoredNames(snapshot, file);
    try {
      const job = await this.start(node, GET, { args: [snapshot, file], ifMissing: 'fail' });
      yield* job.read();
    } catch (error) {
      const what = `${file} of ${snapshot} in location ${this.location.name}`;
      throw new Error(`cannot read ${what} (${node}: ${messageOf(error)})`, { cause: error });
    }
  }

  async remove(snapshot: string): Promise<Outcome> {
    requireStoredNames(snapshot);
    const { answers, warnings } = await this.askAll(REMOVE, snapshot, randomUUID());
    return { nodes: answers.filter(({ said }) => said !== '').map(({ node }) => node), warnings };
  }

  async sweep(): Promise<void> {
    await this.askAll(SWEEP);
  }

  /** Throws only if no node answers. */
  private async askAll(
    text: string,
    ...args: string[]
  ): Promise<{ answers: { node: string; said: string }[]; warnings: string[] }> {
    const results = await Promise.all(
      this.nodes.map((node) =>
        this.run(node, text, { args, ifMissing: this.isOwn ? 'empty' : 'fail' }).then(
          (said) => ({ node, said }),
          (error: unknown) => `${node}: ${messageOf(error)}`,
        ),
      ),
    );
    const answers = results.filter((each) => typeof each !== 'string');
    const reasons = results.filter((each) => typeof each === 'string');
    const { name } = this.location;
    if (answers.length === 0) throw new Error(`cannot use location ${name} (${reasons.join('; ')})`);
    return { answers, warnings: reasons.map((reason) => `location ${name} was not looked at on ${reason}`) };
  }
}
