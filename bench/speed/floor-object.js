// The least that a queue in a Durable Object can do: no tokens, validation, leases or idempotency.
import { DurableObject } from "cloudflare:workers";

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY, state TEXT, payload TEXT, frees INTEGER);
  CREATE INDEX IF NOT EXISTS jobs_ready ON jobs (id) WHERE state = 'ready';
  CREATE TABLE IF NOT EXISTS log (seq INTEGER PRIMARY KEY, job INTEGER, state TEXT, at INTEGER)`;

export class Floor extends DurableObject {
  /** The ids of the calls that wait for a job. */
  #idle = [];

  fetch() {
    this.#run(SCHEMA);
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server);
    return new Response(null, { status: 101, webSocket: client });
  }

  /** A frame is one commit. A call adds a job, ends one, or with neither only asks for the next. */
  webSocketMessage(socket, frame) {
    const answers = [];
    for (const { id, adds, ends } of JSON.parse(frame)) {
      if (adds) answers.push([id, this.#add(adds)]);
      else this.#idle.push(id);
      if (ends) answers.push([-id, this.#end(ends)]);
    }
    while (this.#idle.length > 0) {
      const job = this.#claim();
      if (!job) break;
      answers.push([this.#idle.shift(), job]);
    }
    socket.send(JSON.stringify(answers));
  }

  #add({ state, payload, frees }) {
    const query = "INSERT INTO jobs (state, payload, frees) VALUES (?, ?, ?) RETURNING id";
    return this.#logged(this.#run(query, state, payload, frees), state);
  }

  #claim() {
    const job = this.#run(`UPDATE jobs SET state = 'running'
      WHERE id = (SELECT min(id) FROM jobs WHERE state = 'ready') RETURNING id, payload`);
    return job && this.#logged(job, "running");
  }

  #end(id) {
    const job = this.#run("UPDATE jobs SET state = 'done' WHERE id = ? RETURNING id, frees", id);
    if (job.frees) this.#run("UPDATE jobs SET state = 'ready' WHERE id = ?", job.frees);
    return this.#logged(job, "done");
  }

  #logged(job, state) {
    this.#run("INSERT INTO log (job, state, at) VALUES (?, ?, ?)", job.id, state, Date.now());
    return job;
  }

  #run(query, ...values) {
    return this.ctx.storage.sql.exec(query, ...values).toArray()[0];
  }
}

export default { fetch: (request, env) => env.FLOOR.getByName(request.url).fetch(request) };
