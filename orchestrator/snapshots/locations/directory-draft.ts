import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../agents/lib/system/errors';
import { BEGIN, COMMIT, DISCARD, PUT, READ_DRAFT, type IF_MISSING } from './directory-scripts';
import type { Job } from '../../nodes/stream';
import { type Bytes, type Draft, MANIFEST, type Outcome, requireStoredNames } from './store';
import type { DirectoryLocation } from '../../../schemas/location';

export interface Call {
  args?: string[];
  ifMissing?: keyof typeof IF_MISSING;
  patience?: number;
}

/** What a draft needs of its store. */
interface Directory {
  location: DirectoryLocation;
  nodes: string[];
  start(node: string, text: string, call?: Call): Promise<Job>;
  run(node: string, text: string, call?: Call): Promise<string>;
}

/** Written to several nodes at once. One that fails is dropped, and another takes its place at the end. */
export class DirectoryDraft implements Draft {
  /** By node, and each of its own, since the nodes may share a mount. */
  private readonly folders = new Map<string, string>();
  private readonly dropped = new Map<string, string>();
  private readonly files: string[] = [];

  private constructor(
    private readonly store: Directory,
    private readonly snapshot: string,
  ) {}

  static async begin(store: Directory, snapshot: string): Promise<DirectoryDraft> {
    const draft = new DirectoryDraft(store, snapshot);
    await draft.addNodes();
    draft.requireHolder();
    return draft;
  }

  async put(file: string, content: Bytes): Promise<void> {
    requireStoredNames(file);
    await this.write(this.holders, file, content);
    this.requireHolder();
    this.files.push(file);
  }

  async commit(manifest: string): Promise<Outcome> {
    await this.put(MANIFEST, [Buffer.from(manifest)]);
    await this.addNodes();
    // One after the other, for the sake of a shared mount.
    for (const node of this.holders) {
      await this.attempt(node, () =>
        this.store.run(node, COMMIT, { args: [this.folderOn(node), this.snapshot] }),
      );
    }
    this.requireHolder();
    const nodes = this.holders;
    for (const node of nodes) this.folders.delete(node);
    await this.discard();
    const short = nodes.length < Math.min(this.store.location.copies, this.store.nodes.length);
    const kept = `${this.snapshot} is kept on ${nodes.join(' and ')} only, not on ${this.store.location.copies} members`;
    return { nodes, warnings: short ? [`${kept} (${this.reasons})`] : [] };
  }

  async discard(): Promise<void> {
    const left = [...this.folders];
    this.folders.clear();
    await Promise.allSettled(
      left.map(([node, folder]) => this.store.run(node, DISCARD, { args: [folder], patience: 30_000 })),
    );
  }

  private get holders(): string[] {
    return [...this.folders.keys()].filter((node) => !this.dropped.has(node));
  }

  private get reasons(): string {
    return [...this.dropped].map(([node, why]) => `${node}: ${why}`).join('; ');
  }

  private folderOn(node: string): string {
    const folder = this.folders.get(node);
    if (folder === undefined) throw new Error(`${this.snapshot} is not being written on ${node}`);
    return folder;
  }

  private requireHolder(): void {
    if (this.holders.length > 0) return;
    throw new Error(
      `no member can keep ${this.snapshot} in location ${this.store.location.name} (${this.reasons})`,
    );
  }

  private async attempt(node: string, step: () => Promise<unknown>): Promise<void> {
    if (this.dropped.has(node)) return;
    await step().catch((error: unknown) => this.dropped.set(node, messageOf(error)));
  }

  /** Adds nodes until there are enough, and gives each what has been put so far. */
  private async addNodes(): Promise<void> {
    for (const node of this.store.nodes) {
      const [source] = this.holders;
      if (this.holders.length >= this.store.location.copies) return;
      if (this.folders.has(node)) continue;
      await this.attempt(node, async () => {
        const folder = `.draft-${randomUUID()}`;
        await this.store.run(node, BEGIN, { args: [folder] });
        this.folders.set(node, folder);
        if (source === undefined) return;
        for (const file of this.files) {
          const job = await this.store.start(source, READ_DRAFT, { args: [this.folderOn(source), file] });
          await this.write([node], file, job.read());
        }
      });
    }
  }

  /** Throws only what `content` throws. */
  private async write(nodes: string[], file: string, content: Bytes): Promise<void> {
    const jobs = new Map<string, Job>();
    const onEach = (step: (job: Job) => Promise<void>): Promise<unknown> =>
      Promise.all([...jobs].map(([node, job]) => this.attempt(node, () => step(job))));
    try {
      for (const node of nodes) {
        await this.attempt(node, async () =>
          jobs.set(node, await this.store.start(node, PUT, { args: [this.folderOn(node), file] })),
        );
      }
      let size = 0;
      for await (const chunk of content) {
        if (nodes.every((node) => this.dropped.has(node))) return;
        size += chunk.length;
        await onEach((job) => job.write(chunk));
      }
      await onEach(async (job) => {
        const kept = Number(await job.finish());
        if (kept !== size) throw new Error(`it kept ${kept} of the ${size} bytes of ${file}`);
      });
    } finally {
      for (const job of jobs.values()) job.cancel();
    }
  }
}
