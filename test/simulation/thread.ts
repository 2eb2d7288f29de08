import { parentPort } from "node:worker_threads";
import { simulate } from "./seed.ts";

parentPort.on("message", async (request) => parentPort.postMessage(await simulate(request)));
