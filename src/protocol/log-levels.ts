/** From the quietest: the service's failures, then refused requests too, then every request. */
export const LOG_LEVELS = ["error", "warn", "info"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
