import type { Floor } from '../../../schemas/floor';
import type { Listener } from './observed';

/** Take a copy through the proxy, on the source's schemas or the installed ones; or keep the stream that it carries. */
export type ProxyUse = 'copy' | 'convert' | 'keep';

/** What a member does next. `keys` name the databases that it applies to. */
export type Action =
  /** Nothing, until the next monitor or notification. */
  | { kind: 'rest' }
  /** Nothing yet: something that is under way will change the picture soon. */
  | { kind: 'wait' }
  | { kind: 'listen'; listener: Listener; open: boolean }
  | { kind: 'park'; keys: string[] }
  /** Park servers whose data is in doubt, and set aside what they hold. */
  | { kind: 'reclaim'; keys: string[]; reseed: boolean }
  | { kind: 'undo-conversion' }
  | { kind: 'rewrite-file'; keys: string[] }
  /** The master fails its next monitor, so that a backup takes over. */
  | { kind: 'resign' }
  /** Keep the file as the previous one, start an empty one on the source's live schema (the installed one, to `convert`), and follow. */
  | { kind: 'copy'; keys: string[]; source: string; proxy?: ProxyUse }
  | { kind: 'drop-previous'; key: string; setAside: boolean }
  /** `setAside` keeps the file that goes out of use. */
  | { kind: 'restore-previous'; key: string; setAside?: boolean }
  | { kind: 'advance-step'; followers: string[] }
  /** A serving master takes the term that `floor` reserves. */
  | { kind: 'new-term'; floor: Floor }
  | { kind: 'note-followers'; followers: string[] }
  | { kind: 'write-connection' }
  | { kind: 'write-floor'; floor: Floor };

/** A stable code for tests and scripts, and a sentence for people. */
export interface Reason {
  code: string;
  why: string;
}

export type Step = Action & Reason;
