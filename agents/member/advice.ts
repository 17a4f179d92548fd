import type { ActionAdvice } from '../ocf/agent';

/** A server that gives or takes a large copy answers nothing for many seconds, and monitor must outlast that. */
export const MEMBER_ACTIONS: ActionAdvice[] = [
  { name: 'start', timeout: 120 },
  { name: 'stop', timeout: 60 },
  { name: 'promote', timeout: 120 },
  { name: 'demote', timeout: 60 },
  { name: 'notify', timeout: 20 },
  { name: 'monitor', timeout: 60, interval: 10, role: 'Promoted' },
  { name: 'monitor', timeout: 60, interval: 11, role: 'Unpromoted' },
  { name: 'validate-all', timeout: 20 },
  { name: 'meta-data', timeout: 5 },
];

/** The events after which a member may have a new source, or a master a backup more or less. */
export const MEMBER_NOTIFICATIONS = ['post-start', 'post-stop', 'post-promote'];
