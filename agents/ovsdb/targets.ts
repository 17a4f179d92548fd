const bracket = (address: string): string => (address.includes(':') ? `[${address}]` : address);

export const connectTarget = (address: string, port: number): string => `tcp:${bracket(address)}:${port}`;

export const listenTarget = (address: string, port: number): string => `ptcp:${port}:${bracket(address)}`;
