import { limits } from "../protocol/limits.ts";
import type { Page } from "../protocol/values.ts";

/** Every item of a list, a page at a time: `everyItem(client.tasks.list, { run })`. */
export async function* everyItem<Query extends { cursor?: string | undefined }, Item>(
  list: ((query: Query) => Promise<Page<Item>>) | ((query?: Query) => Promise<Page<Item>>),
  query: NoInfer<Query>,
): AsyncGenerator<Item> {
  for (let page = await list(query); ; page = await list({ ...query, cursor: page.cursor })) {
    yield* page.items;
    if (!page.hasMore) return;
  }
}

/** All of a list that belongs to one task, such as its dependencies or its children. */
export async function allOf<Item>(
  list: (query: { id: string; limit: number; cursor?: string | undefined }) => Promise<Page<Item>>,
  id: string,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of everyItem(list, { id, limit: limits.pageItems })) items.push(item);
  return items;
}
