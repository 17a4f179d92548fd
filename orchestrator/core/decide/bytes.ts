export function formatBytes(bytes: number): string {
  if (bytes < 999_000) return `${Math.ceil(bytes / 1000)} kB`;
  const [amount, unit] = bytes < 999_950_000 ? [bytes / 1e6, 'MB'] : [bytes / 1e9, 'GB'];
  return `${Number(amount.toFixed(1))} ${unit}`;
}
