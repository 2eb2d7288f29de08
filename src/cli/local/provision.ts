import { type Client, createClient, isRefusal } from "../../client/index.ts";

const TENANT = "local";
const WORLD = "default";

/**
 * Sees to it that the tenant and its world exist, and returns a live tenant key: the stored one if
 * it still works, and a link to the console.
 * Each step may have been done already, by a start that was killed halfway.
 */
export async function provision(
  url: string,
  operatorToken: string,
  storedKey: string | undefined,
): Promise<{ tenantKey: string; link: string }> {
  const operator = createClient({ url, token: operatorToken, world: WORLD, retryFor: "1s" });
  const isUsable = storedKey !== undefined && (await isLive(operator, storedKey));
  const key = isUsable ? storedKey : await issueKey(operator);
  const tenant = operator.with({ token: key });
  await tenant.worlds.create({ name: WORLD }).catch((error: unknown) => {
    if (!isRefusal(error, "name_taken")) throw error;
  });
  return { tenantKey: key, link: (await tenant.links.create({})).url };
}

async function isLive(operator: Client, token: string): Promise<boolean> {
  try {
    await operator.with({ token }).keys.list({ limit: 1 });
    return true;
  } catch (error) {
    const isRejected = isRefusal(error) ? error.status < 500 : error instanceof TypeError;
    if (isRejected) return false;
    throw error;
  }
}

async function issueKey(operator: Client): Promise<string> {
  const { key } = await operator.tenants.create({ name: TENANT }).catch((error: unknown) => {
    if (!isRefusal(error, "name_taken")) throw error;
    return operator.tenants.issueKey({ name: TENANT, label: "local server" });
  });
  return key;
}
