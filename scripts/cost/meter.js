// A Worker around the built one, which counts what Cloudflare bills for. Locally every object is in
// one isolate, so they share these counts. `GET /meter` takes them.
import service from "../../dist/worker.js";

const CLASS_A = ["put", "list", "createMultipartUpload"];
const CLASS_B = ["get", "head"];

let counts = {};

function count(name, amount = 1) {
  counts[name] = (counts[name] ?? 0) + amount;
}

function after(object, method, note) {
  const real = object[method];
  object[method] = function (...args) {
    const result = real.apply(this, args);
    note(result);
    return result;
  };
}

/** A cursor knows its rows once it has been read, which the service always does at once. */
function watchCursor(cursor) {
  queueMicrotask(() => {
    count("rowsRead", cursor.rowsRead);
    count("rowsWritten", cursor.rowsWritten);
  });
}

const watched = new WeakSet();

function watchBucket({ ARTIFACTS: bucket }) {
  if (watched.has(bucket)) return;
  watched.add(bucket);
  for (const method of CLASS_A) after(bucket, method, () => count("r2Writes"));
  for (const method of CLASS_B) after(bucket, method, () => count("r2Reads"));
}

/** Every method of an object is a way in: by RPC, a socket or the alarm. */
function methodsOf(prototype) {
  if (prototype === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(prototype).filter((name) => name !== "constructor");
  return [...own, ...methodsOf(Object.getPrototypeOf(prototype))];
}

export function metered(Shell) {
  class Metered extends Shell {
    constructor(ctx, env) {
      watchBucket(env);
      after(ctx.storage.sql, "exec", watchCursor);
      for (const method of ["setAlarm", "deleteAlarm"])
        after(ctx.storage, method, () => count("rowsWritten"));
      super(ctx, env);
    }
  }
  for (const method of new Set(methodsOf(Shell.prototype)))
    after(Metered.prototype, method, () => count("objectRequests"));
  return Metered;
}

export default {
  fetch(request, env, ctx) {
    if (new URL(request.url).pathname !== "/meter") {
      watchBucket(env);
      count("requests");
      return service.fetch(request, env, ctx);
    }
    const taken = Response.json(counts);
    counts = {};
    return taken;
  },
};
