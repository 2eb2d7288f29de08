import { runInDurableObject } from "cloudflare:test";

/** The rows that the world reads while `work` runs. */
export const rowsRead = (world, work) => rowsOf("rowsRead", world, work);
export const rowsWritten = (world, work) => rowsOf("rowsWritten", world, work);

async function rowsOf(count, world, work) {
  const cursors = [];
  const restore = await runInDurableObject(world.stub, (_, { storage: { sql } }) => {
    const exec = sql.exec.bind(sql);
    // A write from outside empties what the world has kept, so that each count starts alike.
    exec("UPDATE world SET version = version");
    sql.exec = (...query) => {
      cursors.push(exec(...query));
      return cursors.at(-1);
    };
    return () => delete sql.exec;
  });
  await work();
  restore();
  return runInDurableObject(world.stub, () =>
    cursors.reduce((sum, cursor) => sum + cursor[count], 0),
  );
}
