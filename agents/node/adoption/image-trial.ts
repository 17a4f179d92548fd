// Runs in a throwaway container of the new image, which has the running one's volumes, read-only.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Deadline } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import { openMember } from '../../member/open-member';
import { observeDisk } from '../../member/ports/files';
import { findPeerAddress } from '../../member/ports/network';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { readInvocation } from '../../ocf/invocation';
import { openLog } from '../../lib/system/log';
import { specifyOvn } from '../../profiles/ovndb-servers/spec';
import { runTool } from '../../lib/system/run-tool';
import type { TrialAnswer, TrialRequest } from '../../../schemas/adoption';
import type { Problem } from '../../../schemas/member-report';
import type { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { agentFile, describeCall, DISK_TIGHT } from './inspect';
import { tryPorts } from './ports';
import { AGENT } from '../../../schemas/names';

const PATIENCE_MILLISECONDS = 60_000;
/** What a member calls besides OVN's programs, which validate-all looks for. */
const TOOLS = ['cibadmin', 'attrd_updater', 'crm_node'];

function describeDatabase({ file, schemaFile }: DatabaseSpec): TrialAnswer['databases'][number] {
  const lock = join(dirname(file), `.${basename(file)}.~lock~`);
  const found = statSync(lock, { bigint: true, throwIfNoEntry: false });
  const schemaSha256 = existsSync(schemaFile)
    ? createHash('sha256').update(readFileSync(schemaFile)).digest('hex')
    : undefined;
  return { file, lock, lockId: found && `${found.dev}:${found.ino}`, schemaFile, schemaSha256 };
}

export async function tryImage(
  request: TrialRequest,
  parameters: OvndbParameters,
): Promise<Omit<TrialAnswer, 'format'>> {
  const { node, addresses } = request;
  const spec = specifyOvn(parameters);
  if (addresses) return { problems: await tryPorts(spec, node, addresses), databases: [] };

  const environment = describeCall(request);
  const deadline = Deadline.after(PATIENCE_MILLISECONDS);
  const problems: Problem[] = [];
  const note = (code: string) => (error: unknown) =>
    void problems.push({ code, why: `in the image: ${messageOf(error).trim()}` });
  await runTool(agentFile(AGENT.provider), ['validate-all'], deadline, { environment }).catch(
    note('agent-refuses'),
  );
  for (const tool of TOOLS) await runTool(tool, ['--version'], deadline).catch(note('no-tools'));
  const context = { invocation: readInvocation(environment), deadline, log: openLog('baton', {}) };
  const address = await findPeerAddress(await openMember(context, spec)).catch(note('no-peer-address'));
  if (spec.databases.every(({ file }) => existsSync(file)) && observeDisk(spec) !== 'ample')
    problems.push(DISK_TIGHT);
  return {
    problems,
    address,
    hasStockAgent: existsSync(agentFile(request.provider)),
    databases: spec.databases.map(describeDatabase),
  };
}
