/** Long enough for the browser to have taken the bytes. */
const LINGER_MS = 60_000;

/** The type is dropped, so that the address could show nothing as a page if it were opened. */
export function save(name: string, bytes: Blob): void {
  const href = URL.createObjectURL(bytes.slice(0, bytes.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINGER_MS);
}
