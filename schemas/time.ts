/* eslint-disable no-restricted-globals -- This reads no clock. */

/** ISO 8601, in UTC, for milliseconds since 1970. */
export const formatTime = (milliseconds: number): string => new Date(milliseconds).toISOString();
