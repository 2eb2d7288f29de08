import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { onTestFinished } from "vitest";

/**
 * Watches the storage of every object, and the bucket, for one test. Gives a way to take what has
 * happened since it was last asked: how many `statements` ran, and the `writes` that were not rolled back.
 */
export async function watchStorage(stub) {
  const [storage, sql] = await runInDurableObject(stub, (_, state) =>
    [state.storage, state.storage.sql].map(Object.getPrototypeOf),
  );
  let statements = 0;
  let ran = [];
  const around = (prototype, name, wrap) => {
    const inner = prototype[name];
    prototype[name] = function (...values) {
      return wrap(() => inner.apply(this, values), ...values);
    };
    onTestFinished(() => {
      prototype[name] = inner;
    });
  };
  around(sql, "exec", (run, query) => {
    const cursor = run();
    statements++;
    if (!/^\s*SELECT/.test(query)) ran.push({ query, cursor });
    return cursor;
  });
  around(storage, "transactionSync", (run) => {
    const before = ran.length;
    try {
      return run();
    } catch (error) {
      ran.length = before;
      throw error;
    }
  });
  around(Object.getPrototypeOf(env.ARTIFACTS), "put", (run) => {
    ran.push({ query: "A put in R2", cursor: { rowsWritten: 1 } });
    return run();
  });

  return () => {
    const written = ran.filter(({ cursor }) => cursor.rowsWritten > 0);
    const taken = {
      statements,
      writes: written.map(({ query }) => query.replace(/\s+/g, " ").slice(0, 60)),
    };
    [statements, ran] = [0, []];
    return taken;
  };
}
