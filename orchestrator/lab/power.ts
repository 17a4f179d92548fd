// The power switches are in the hub. The host and the fence agent both reach them over one socket.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import * as z from 'zod/mini';

export const PowerRequest = z.object({
  action: z.enum(['list', 'status', 'off', 'on', 'reboot']),
  node: z.optional(z.string()),
  /** How many milliseconds after power-on the node starts its enabled units. Without it, it does not. */
  joinAfter: z.optional(z.int()),
});
export type PowerRequest = z.infer<typeof PowerRequest>;

/** Whether each node is on, after the request. */
const Switches = z.record(z.string(), z.boolean());
type Switches = z.infer<typeof Switches>;

const PowerAnswer = z.union([z.object({ switches: Switches }), z.object({ error: z.string() })]);
export type PowerAnswer = z.infer<typeof PowerAnswer>;

export async function askPower(path: string, request: PowerRequest): Promise<Switches> {
  const socket = connect({ path });
  socket.setTimeout(60_000, () => socket.destroy(new Error("the lab's hub does not answer")));
  socket.end(JSON.stringify(request));
  const answer = z.parse(PowerAnswer, JSON.parse(await text(socket)));
  if ('error' in answer) throw new Error(answer.error);
  return answer.switches;
}
