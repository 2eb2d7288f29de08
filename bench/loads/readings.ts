import { z } from "zod";

const work = z.object({
  events: z.int(),
  rowsRead: z.int(),
  rowsWritten: z.int(),
  /** A claim looks into each of its member's queues. */
  queueLooks: z.int(),
});
export type Work = z.infer<typeof work>;

/** What the probe sees of a world. */
export const reading = z.object({
  /** The most of each that one transaction has done, since the last reset. */
  most: work,
  /** Parked calls. */
  waiting: z.int(),
  /** Sockets that the service has closed, in all its objects. */
  closedSockets: z.int(),
});
export type Reading = z.infer<typeof reading>;
