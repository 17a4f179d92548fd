/** Of promote's time. The rest is kept for going back to the old files and serving those. */
export const CONVERSION_SHARE = 0.6;
