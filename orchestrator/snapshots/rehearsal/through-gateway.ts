import { Rehearsal } from '../../../schemas/rehearsal';
import { specifyResource } from '../../backends/pacemaker/databases';
import type { Resource } from '../../backends/pacemaker/resource';
import { runTool, ToolError } from '../../nodes/tools';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { readSchemaSet } from '../../core/schemas/files';
import type { Target } from './targets';

const LIMIT = 3_600_000;

/** The other baton's refusals and complaints about its input, as this one's. */
function adopt(error: ToolError): Error {
  const [, why, code] =
    /baton: nothing was changed: (.*) \[([\w-]+)\] \(exit \d+\)$/s.exec(error.message) ?? [];
  if (error.exitCode === Exit.refused && why && code) return new Refusal({ code, why });
  return error.exitCode === Exit.usage ? new CommandError(Exit.usage, error.message) : error;
}

async function ask(resource: Resource, target: Target): Promise<string> {
  const schemas =
    'folder' in target
      ? await readSchemaSet(target.folder, specifyResource(resource).databases)
      : 'schemas' in target
        ? target.schemas
        : undefined;
  const words = [...(schemas ? ['-'] : []), ...('node' in target ? [`--node=${target.node}`] : [])];
  const input = schemas?.map(({ text }) => text).join('\n');
  try {
    // The gateway's own settings could name a gateway.
    return await runTool(
      'baton',
      ['schema', 'rehearse', '--json', '--no-config', `--resource=${resource.id}`, ...words],
      {
        input,
        timeout: LIMIT,
      },
    );
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (error.exitCode === Exit.refused && error.stdout) return error.stdout;
    throw adopt(error);
  }
}

/** Has the gateway's own baton rehearse, so that no data leaves the cluster. If this is given up, that one ends by itself. */
export async function rehearseThroughGateway(
  resource: Resource,
  target: Target,
  signal?: AbortSignal,
): Promise<Rehearsal> {
  signal?.throwIfAborted();
  const answer = await new Promise<string>((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason as Error);
    signal?.addEventListener('abort', giveUp);
    void ask(resource, target)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', giveUp));
  });
  try {
    return Rehearsal.parse(JSON.parse(answer));
  } catch (error) {
    throw new Error(
      "the gateway's baton gave a rehearsal that this one cannot read; use the same version on both",
      { cause: error },
    );
  }
}
