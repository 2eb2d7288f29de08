import type { MemberCredential } from "../kernel/credentials.ts";
import type { Home } from "../kernel/moving/stages.ts";
import { homeAddress, keyAt, redirectOutbox } from "../kernel/moving/staging.ts";
import type { Step } from "../kernel/step.ts";
import { foldName } from "../protocol/names.ts";

/** Makes every address in an imported agent's rows anew, so that none leads outside its world. */
export function adoptAgent({ sql }: Step, home: Home, member: string): void {
  const address = homeAddress(home);
  sql.one("UPDATE agent SET member = ?, home = ? RETURNING 1", member, address);
  for (const { path, key } of sql.all<{ path: string; key: string }>(
    "SELECT path, key FROM scratch",
  ))
    sql.run("UPDATE scratch SET key = ? WHERE path = ?", keyAt(home, key), path);
  const uploads = sql.all<{ subject: string; due_at: number }>(
    "DELETE FROM timers WHERE kind = 'upload' RETURNING subject, due_at",
  );
  for (const { subject, due_at } of uploads) {
    const query = "INSERT INTO timers (kind, subject, due_at) VALUES ('upload', ?, ?)";
    sql.run(query, keyAt(home, subject), due_at);
  }
  redirectOutbox(sql, home, ({ message }) =>
    message.type === "rang" ? { destination: address, message } : undefined,
  );

  const hosted = sql.first<{ generation: number }>(
    "SELECT credential ->> 'generation' AS generation FROM hosted",
  );
  if (!hosted) return;
  const credential: MemberCredential = {
    ...{ kind: "member", tenant: home.tenant, world: home.id, worldName: foldName(home.name) },
    ...{ member, generation: hosted.generation },
  };
  sql.run("UPDATE hosted SET credential = ?", JSON.stringify(credential));
}
