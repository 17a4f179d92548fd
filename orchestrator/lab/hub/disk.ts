import {
  chownSync,
  cpSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';

export interface Owner {
  uid: number;
  gid: number;
}

/** A machine's files as the hub sees them. Paths are the machine's own, such as /etc/hosts. */
export class Disk {
  constructor(readonly root: string) {}

  read(path: string): string {
    return readFileSync(join(this.root, path), 'utf8');
  }

  write(path: string, text: string, mode = 0o644, owner?: Owner): void {
    const file = this.remove(path);
    writeFileSync(file, text, { mode });
    if (owner) chownSync(file, owner.uid, owner.gid);
  }

  /** Hides whatever the host has there. */
  makeEmptyFolder(path: string, mode = 0o755, owner?: Owner): void {
    const folder = this.remove(path);
    mkdirSync(folder, { mode });
    if (owner) chownSync(folder, owner.uid, owner.gid);
  }

  link(path: string, target: string): void {
    symlinkSync(target, this.remove(path));
  }

  copy(path: string, source: string): void {
    cpSync(source, this.remove(path), { recursive: true, dereference: true });
  }

  /** Gives the path in the hub. A symbolic link on the way could lead out to the host's own files, so it is replaced, not followed. */
  remove(path: string): string {
    let folder = this.root;
    for (const part of dirname(path).split('/').filter(Boolean)) {
      folder = join(folder, part);
      if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      rmSync(folder, { force: true });
      mkdirSync(folder);
    }
    const place = join(folder, basename(path));
    rmSync(place, { recursive: true, force: true });
    return place;
  }
}
