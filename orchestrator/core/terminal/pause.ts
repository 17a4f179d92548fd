import type { HandOver, PauseEstimate } from '../../../schemas/pause';
import { formatDuration } from './duration';

export const formatEstimate = ({ leastMilliseconds, mostMilliseconds, why }: PauseEstimate): string =>
  `${formatDuration(leastMilliseconds)} to ${formatDuration(mostMilliseconds)} (${why})`;

export const formatHandOver = ({ to, noMasterMilliseconds }: HandOver): string =>
  `Measured: no master for ${formatDuration(noMasterMilliseconds)}, until ${to} was promoted. That leaves out starting the VIP and the clients' return.`;
