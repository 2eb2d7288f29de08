const UNDERSTOOD = [
  "name",
  "main",
  "compatibility_date",
  "compatibility_flags",
  "send_metrics",
  "observability",
  "vars",
  "durable_objects",
  "migrations",
  "r2_buckets",
  // The local server reads these files itself.
  "assets",
];

/** Miniflare's options for the Worker that wrangler.toml describes. */
export function workerOptions(wrangler) {
  const unknown = Object.keys(wrangler).find((key) => !UNDERSTOOD.includes(key));
  if (unknown) {
    throw new Error(
      `The local server ignores \`${unknown}\` in wrangler.toml. Add it to scripts/bindings.js.`,
    );
  }
  const onSqlite = wrangler.migrations.flatMap((step) => step.new_sqlite_classes ?? []);
  const objects = wrangler.durable_objects.bindings.map(({ name, class_name: className }) => [
    name,
    { className, useSQLite: onSqlite.includes(className) },
  ]);
  // workerd has no jurisdictions, so the local server offers none.
  const buckets = wrangler.r2_buckets
    .filter((bucket) => !bucket.jurisdiction)
    .map((bucket) => [bucket.binding, bucket.bucket_name]);
  return {
    name: wrangler.name,
    compatibilityDate: wrangler.compatibility_date,
    compatibilityFlags: wrangler.compatibility_flags,
    bindings: wrangler.vars ?? {},
    durableObjects: Object.fromEntries(objects),
    r2Buckets: Object.fromEntries(buckets),
  };
}
