export interface Metered {
  url: string;
  operatorToken: string;
  /** What has been used since this was last called, once the service has gone quiet. */
  takeCounts(): Promise<Record<string, number>>;
  stop(): Promise<void>;
}

export function startMetered(): Promise<Metered>;
