// Runs in a throwaway container of the new image, which has the running one's volumes, read-only.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Deadline } from '../lib/system/deadline';
import { messageOf } from '../lib/system/errors';
import { openMember } from '../member/open-member';
import { observeDisk } from '../member/ports/files';
import { findPeerAddress } from '../member/ports/network';
import type { DatabaseSpec } from '../lib/protocol/spec';
import { readInvocation } from '../ocf/invocation';
import { openLog } from '../lib/system/log';
import { specifyOvn } from '../profiles/ovndb-servers/spec';
import { runTool } from '../lib/system/run-tool';
import type { TrialAnswer, TrialRequest } from '../../schemas/image-trial';
import type { Problem } from '../../schemas/member-report';
import { OvndbParameters } from '../../schemas/ovndb-parameters';
import { parseParameters } from '../../schemas/parameter';
import { tryPorts } from './adoption/ports';
import { AGENT } from '../../schemas/names';

const OCF_ROOT = '/usr/lib/ocf';
const PATIENCE_MILLISECONDS = 60_000;
/** What a member calls besides OVN's programs, which validate-all looks for. */
const TOOLS = ['cibadmin', 'attrd_updater', 'crm_node'];

const agentOf = (provider: string): string => join(OCF_ROOT, 'resource.d', provider, AGENT.type);

function describeDatabase({ file, schemaFile }: DatabaseSpec): TrialAnswer['databases'][number] {
  const lock = join(dirname(file), `.${basename(file)}.~lock~`);
  const found = statSync(lock, { bigint: true, throwIfNoEntry: false });
  const schemaSha256 = existsSync(schemaFile)
    ? createHash('sha256').update(readFileSync(schemaFile)).digest('hex')
    : undefined;
  return { file, lock, lockId: found && `${found.dev}:${found.ino}`, schemaFile, schemaSha256 };
}

export async function tryImage(request: TrialRequest): Promise<Omit<TrialAnswer, 'format'>> {
  const { resource, node, parameters, addresses } = request;
  const parsed = parseParameters(OvndbParameters, parameters);
  if (!parsed.ok) throw new Error(parsed.errors.join('; '));
  const spec = specifyOvn(parsed.value);
  if (addresses) return { problems: await tryPorts(spec, node, addresses), databases: [] };

  const environment = {
    ...Object.fromEntries(Object.entries(parameters).map(([name, value]) => [`OCF_RESKEY_${name}`, value])),
    OCF_RESOURCE_INSTANCE: resource,
    OCF_RESKEY_CRM_meta_on_node: node,
    OCF_EXIT_REASON_PREFIX: ' ',
    OCF_ROOT,
  };
  const deadline = Deadline.after(PATIENCE_MILLISECONDS);
  const problems: Problem[] = [];
  const note = (code: string) => (error: unknown) =>
    void problems.push({ code, why: `in the image: ${messageOf(error).trim()}` });
  await runTool(agentOf(AGENT.provider), ['validate-all'], deadline, { environment }).catch(
    note('agent-refuses'),
  );
  for (const tool of TOOLS) await runTool(tool, ['--version'], deadline).catch(note('no-tools'));
  const context = { invocation: readInvocation(environment), deadline, log: openLog('baton', {}) };
  const address = await findPeerAddress(await openMember(context, spec)).catch(note('no-peer-address'));
  if (spec.databases.every(({ file }) => existsSync(file)) && observeDisk(spec) !== 'ample')
    problems.push({ code: 'disk-tight', why: 'the disk has no room for a second copy of the databases' });
  return {
    problems,
    address,
    hasStockAgent: existsSync(agentOf(request.provider)),
    databases: spec.databases.map(describeDatabase),
  };
}
