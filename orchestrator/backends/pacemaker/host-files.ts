import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { findBundle } from '../../../agents/lib/cib/bundle';
import type { Cib } from '../../../agents/lib/cib/cib';
import { DATA_FOLDERS } from '../../../agents/lib/ovsdb/ovn-layout';
import type { DatabaseSpec, MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Observed } from '../../../schemas/observed';
import { specifyResource } from './databases';
import { isSet, type Resource } from './resource';

interface Configured {
  cib: Cib;
  resource: Resource;
}

/** Undefined if the path is only in the container. */
function findOnHost({ cib, resource: { id, parent } }: Configured, path: string): string | undefined {
  if (parent.kind !== 'bundle') return path;
  const [nearest] = (findBundle(cib, id)?.mappings ?? [])
    .map(({ source, target = path }) => ({ source, below: relative(target, path) }))
    .filter(({ below }) => below !== '..' && !below.startsWith('../'))
    .sort((a, b) => a.below.length - b.below.length);
  return nearest?.source === undefined ? undefined : join(nearest.source, nearest.below);
}

/** A server's lock file stays when the database is lost. */
const wasServed = (file: string): boolean =>
  existsSync(file) || existsSync(join(dirname(file), `.${basename(file)}.~lock~`));

/** An image's OVN may have another folder than the host's. That one may be mapped for its settings alone, so it must show use. */
function findDatabase(seen: Configured, file: string): string | undefined {
  const mapped = findOnHost(seen, file);
  if (mapped !== undefined || isSet(seen.resource)) return mapped;
  return DATA_FOLDERS.map((folder) => findOnHost(seen, join(folder, basename(file)))).find(
    (other) => other !== undefined && wasServed(other),
  );
}

export interface HostSpec extends MemberSpec {
  /** Whether each `file` is where a node has it. A bundle may keep them where only its containers see them. */
  hasFiles: boolean;
}

/** The resource's databases, with their files and keys where a node itself has them. */
export function specifyOnHost(seen: Configured): HostSpec {
  const spec = specifyResource(seen.resource);
  const onHost = (path: string): string => findOnHost(seen, path) ?? path;
  // The host's own units and links say nothing of a container's files.
  const isBundle = seen.resource.parent.kind === 'bundle';
  const files = spec.databases.map(({ file, commonPath = file }) =>
    isBundle ? findDatabase(seen, commonPath) : file,
  );
  const databases = spec.databases.map(({ file, tls, ...rest }, at): DatabaseSpec => ({
    ...rest,
    file: files[at] ?? file,
    commonPath: isBundle ? undefined : rest.commonPath,
    tls: tls && {
      privateKey: onHost(tls.privateKey),
      certificate: onHost(tls.certificate),
      caCertificate: onHost(tls.caCertificate),
    },
  }));
  return { ...spec, databases, hasFiles: !files.includes(undefined) };
}

/** Wrong parameters must not keep anyone from looking at the cluster. */
function findDataFolders(seen: Configured): string[] | undefined {
  try {
    const { databases, hasFiles } = specifyOnHost(seen);
    return hasFiles ? [...new Set(databases.map(({ file }) => dirname(file)))] : undefined;
  } catch {
    return undefined;
  }
}

export function findHostFolders(seen: Configured): Pick<Observed, 'dataFolders' | 'containerLogs'> {
  const dataFolders = findDataFolders(seen);
  if (seen.resource.parent.kind !== 'bundle') return { dataFolders };
  // Pacemaker maps a folder of its own unless the bundle has one.
  return { dataFolders, containerLogs: findOnHost(seen, '/var/log') ?? '/var/log/pacemaker/bundles' };
}
