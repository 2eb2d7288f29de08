import { resolve } from "node:path";
import { badInput, noService } from "./exits.ts";
import type { SharedFlags } from "./flags.ts";
import { findLocalCredentials } from "./local/credentials.ts";

/** Where a command's calls go, and with which token. */
export interface Target {
  url: string;
  token: string;
  world: string;
  /** Where the world's name came from, to follow it in a sentence. */
  worldSource: string;
  /** The flags that take another terminal to the same world. Never the token. */
  flags: string[];
}

/** Flags come first, then the environment, then the local server's credentials. */
export function findTarget(flags: SharedFlags, needs: "operatorToken" | "tenantKey"): Target {
  const data = flags.data ?? variable("DATA");
  const world = flags.world ?? variable("WORLD");
  let url = flags.url ?? variable("URL");
  let token = flags.token ?? variable("TOKEN");
  const dataDecides = flags.data !== undefined && flags.url === undefined;
  const needsLocal = url === undefined || token === undefined || dataDecides;
  const local = needsLocal ? findLocalCredentials(data) : undefined;

  // --data outranks a service named in the environment, and that service's token with it.
  if (dataDecides && url !== undefined && !sameService(url, local?.url)) {
    url = undefined;
    token = flags.token;
  }
  const carried = [
    ...(url === undefined ? [] : ["--url", checkedUrl(url)]),
    ...(data === undefined ? [] : ["--data", resolve(data)]),
    ...(world === undefined ? [] : ["--world", world]),
  ];

  url ??= local?.url;
  if (url === undefined) throw noServer(data);
  if (token === undefined && local && sameService(url, local.url)) {
    // `localhost` may also mean ::1, where another program could be listening.
    url = local.url;
    token = local[needs];
  }
  if (token === undefined) {
    throw badInput(`There is no token for ${url}. Give --token, or set SHAREDWORLD_TOKEN.`);
  }
  if (!/^[!-~]+$/.test(token.trim())) {
    throw badInput(
      "The token must be one word of plain ASCII. Check --token or SHAREDWORLD_TOKEN.",
    );
  }
  return { url, token, world: world ?? "default", worldSource: worldSource(flags), flags: carried };
}

/** The attempt that a call on an attempt means, if it names none. */
export function attemptOf(flags: SharedFlags): string | undefined {
  return flags.attempt ?? variable("ATTEMPT");
}

function worldSource(flags: SharedFlags): string {
  if (flags.world !== undefined) return "from --world";
  return variable("WORLD") ? "from SHAREDWORLD_WORLD" : "since no --world was given";
}

function variable(name: string): string | undefined {
  return process.env[`SHAREDWORLD_${name}`] || undefined;
}

function sameService(url: string, other: string | undefined): boolean {
  return other !== undefined && addressOf(url) === addressOf(other);
}

function addressOf(text: string): string | undefined {
  const url = URL.parse(text);
  if (url?.hostname === "localhost") url.hostname = "127.0.0.1";
  return url?.href;
}

/** The URL is shown in messages, so it may hold nothing that could be a secret. */
function checkedUrl(text: string): string {
  const url = /^https?:\/\//.test(text) ? URL.parse(text) : null;
  if (url && !url.username && !url.password && !url.search && !url.hash) return text;
  throw badInput("The URL must be like http://127.0.0.1:8787, with no password or query.");
}

function noServer(data: string | undefined): Error {
  return noService(
    data === undefined
      ? "No local server was found. Start one with `sharedworld serve`, or give --url and --token."
      : `No server has been started in ${data}. Start one with \`sharedworld serve --data ${data}\`.`,
  );
}
