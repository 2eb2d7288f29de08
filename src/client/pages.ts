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
