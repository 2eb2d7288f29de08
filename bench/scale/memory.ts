import { createHash, randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { limits } from "../../src/protocol/limits.ts";
import { check, type Figure, type Part, range, type Side, scaled, written } from "./figures.ts";
import { MB, peakDuring, type Sample, sampling } from "./heap.ts";
import { worldWithPast } from "./past.ts";
import { Server } from "./server.ts";

const FACTOR = 10;
const SAMPLES = 8;
const CHUNK_BYTES = 64 * 1024;
const EXPORTED_STRETCHES = 300;

type Transfer = (side: Side, sample: Sample) => Promise<void>;

async function measure(
  server: Server,
  name: string,
  label: string,
  transfer: Transfer,
): Promise<Figure> {
  const small = await peakDuring(server, (sample) => transfer("small", sample));
  const large = await peakDuring(server, (sample) => transfer("large", sample));
  return { name, label: `Memory: ${label}`, unit: "MB", small, large };
}

function fileOf(size: number) {
  const chunks = range(Math.ceil(size / CHUNK_BYTES)).map(() => randomBytes(CHUNK_BYTES));
  const hash = createHash("sha256");
  for (const chunk of chunks) hash.update(chunk);
  return { chunks, size: chunks.length * CHUNK_BYTES, sha256: hash.digest("hex") };
}

function streamOf(chunks: AsyncIterator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

/** The largest artifact and a tenth of it, up and down. */
export const artifacts: Part = (size) =>
  Server.inspected(async (server) => {
    const admin = await server.newWorld("files");
    const bytes = scaled(limits.artifactBytes, size, FACTOR * MB);
    const files = { small: fileOf(bytes / FACTOR), large: fileOf(bytes) };
    const bodyOf = (side: Side, sample: Sample) =>
      streamOf(sampling(files[side].chunks, files[side].size / SAMPLES, sample));
    const pathOf = (side: Side) => `shared/${side}.bin`;

    const inChunks: Transfer = async (side, sample) => {
      const stored = await admin.artifacts.put({ path: pathOf(side), body: bodyOf(side, sample) });
      check(stored.sha256 === files[side].sha256, "the artifact was stored whole");
    };
    // The client gives a length only for a body that cannot be made to stand still.
    const put = async (route: string, side: Side, sample: Sample) => {
      const headers = {
        authorization: `Bearer ${server.tenantKey}`,
        "content-length": `${files[side].size}`,
      };
      const init = { method: "PUT", headers, body: bodyOf(side, sample), duplex: "half" };
      return (await fetch(`${server.url}${route}`, init)).json();
    };
    const withLength: Transfer = async (side, sample) => {
      const stored = await put(`/v1/worlds/files/artifacts/${pathOf(side)}`, side, sample);
      check(stored.sha256 === files[side].sha256, "the artifact was stored whole");
    };
    const down: Transfer = async (side, sample) => {
      const { body } = await admin.artifacts.get(pathOf(side));
      const hash = createHash("sha256");
      for await (const chunk of sampling(body ?? [], files[side].size / SAMPLES, sample))
        hash.update(chunk);
      check(hash.digest("hex") === files[side].sha256, "the artifact came back whole");
    };
    const buffered: Transfer = async (side, sample) =>
      check(
        (await put("/probe/buffer", side, sample)) === files[side].size,
        "the probe held it all",
      );

    return [
      await measure(server, "uploadMemory", "upload, with a length", withLength),
      await measure(server, "chunkedUploadMemory", "upload, without one", inChunks),
      await measure(server, "downloadMemory", "download", down),
      await measure(server, "bufferedMemory", "control, an upload that is buffered", buffered),
    ];
  });

/** The archives of a world and of one ten times as old, each as one streamed reply. */
export const exporting: Part = (size) =>
  Server.inspected(async (server) => {
    const stretches = scaled(EXPORTED_STRETCHES / FACTOR, size);
    await worldWithPast(server, "small", stretches);
    await worldWithPast(server, "large", stretches * FACTOR);

    const archive: Transfer = async (side, sample) => {
      const every = statSync(await server.databaseOf(side)).size / (4 * SAMPLES);
      const { id } = await server.client(side).exports.create({});
      const headers = {
        authorization: `Bearer ${server.tenantKey}`,
        accept: "application/x-ndjson",
      };
      const { body } = await fetch(`${server.url}/v1/worlds/${side}/exports/${id}`, { headers });
      let [bytes, tail] = [0, Buffer.alloc(0)];
      for await (const chunk of sampling(body ?? [], every, sample)) {
        bytes += chunk.length;
        tail = Buffer.concat([tail, chunk]).subarray(-200);
      }
      check(tail.includes('{"type":"end"'), "the archive has its last line");
      console.error(`The ${side} archive has ${written(bytes / MB)} MB.`);
    };
    return [await measure(server, "exportMemory", "export", archive)];
  });
