/** An action as meta-data advises it, and as `baton setup` configures it. Times are in seconds. */
export interface ActionAdvice {
  name: 'start' | 'stop' | 'promote' | 'demote' | 'notify' | 'monitor' | 'validate-all' | 'meta-data';
  timeout: number;
  interval?: number;
  role?: 'Promoted' | 'Unpromoted';
}
