export function dollarsPerMillion(counts: Record<string, number>): number;
