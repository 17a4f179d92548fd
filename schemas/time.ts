/* eslint-disable no-restricted-globals -- These read no clock. */

/** ISO 8601, in UTC, for milliseconds since 1970. */
export const formatTime = (milliseconds: number): string => new Date(milliseconds).toISOString();

export const parseTime = (text: string): number => Date.parse(text);
