/**
 * Centres something that is out of sight in a box that scrolls. `scrollIntoView` would also move
 * the page, and the place from which Tab goes on.
 */
export function reveal(box: Element | null, selector: string): void {
  const inner = box?.querySelector(selector)?.getBoundingClientRect();
  if (!box || !inner) return;
  const outer = box.getBoundingClientRect();
  const along = (from: "left" | "top", to: "right" | "bottom") =>
    inner[from] >= outer[from] && inner[to] <= outer[to]
      ? 0
      : (inner[from] + inner[to] - outer[from] - outer[to]) / 2;
  box.scrollBy(along("left", "right"), along("top", "bottom"));
}
