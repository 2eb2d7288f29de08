/** Every fault that `worlds.verify` finds, and how much it looked at, in how many pages. */
export async function verifyAll(admin, input = {}, betweenPages = () => {}) {
  const whole = { faults: [], records: 0, events: 0, files: 0, pages: 0 };
  for (let page = null; page?.hasMore !== false; whole.pages++) {
    if (page) await betweenPages(whole);
    page = await admin.worlds.verify({ ...input, cursor: page?.cursor });
    whole.faults.push(...page.faults);
    for (const [kind, count] of Object.entries(page.checked)) whole[kind] += count;
  }
  return whole;
}
