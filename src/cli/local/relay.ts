import { once } from "node:events";
import { type AddressInfo, createServer, Socket } from "node:net";

export const HOST = "127.0.0.1";

export interface Relay {
  url: string;
  /** Starts passing connections on. Until then they wait. */
  open(workerdPort: number): void;
}

/**
 * Holds the public port, and copies bytes to and from workerd. workerd notices a caller's reset
 * but not its ordinary close, so without this a dead worker's waiting claim takes the next task.
 */
export async function listen(port: number): Promise<Relay> {
  const { promise: opened, resolve: open } = Promise.withResolvers<number>();
  const server = createServer({ noDelay: true }, async (caller) => {
    caller.on("error", () => {});
    const workerdPort = await opened;
    if (!caller.destroyed)
      join(caller, new WorkerdSocket().setNoDelay().connect(workerdPort, HOST));
  });
  await once(server.listen(port, HOST), "listening").catch((cause: NodeJS.ErrnoException) => {
    const advice = "Give another --port, or --port 0 for any free one.";
    if (cause.code === "EADDRINUSE") throw new Error(`Port ${port} is in use. ${advice}`);
    throw new Error(`Cannot listen on port ${port}. ${advice}`, { cause });
  });
  return { url: `http://${HOST}:${(server.address() as AddressInfo).port}`, open };
}

function join(caller: Socket, workerd: Socket): void {
  const reset = () => (workerd.writable ? workerd.resetAndDestroy() : workerd.destroy());
  caller.on("end", reset).on("close", reset).pipe(workerd, { end: false });
  // What the caller still sends is thrown away, so that it gets to read an early refusal.
  const finish = () => caller.unpipe(workerd).resume().end();
  workerd.on("close", finish).on("error", finish).pipe(caller);
}

/**
 * workerd hangs up on an upload that it has refused. A plain socket would be destroyed by its next
 * write, with the refusal still unread; this one ends only when its reading does.
 */
class WorkerdSocket extends Socket {
  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    super._write(chunk, encoding, () => done());
  }

  override _writev(chunks: { chunk: Buffer; encoding: BufferEncoding }[], done: () => void): void {
    super._writev?.(chunks, () => done());
  }
}
