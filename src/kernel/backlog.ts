import { limits } from "../protocol/limits.ts";

/** Stands for one socket's calls, which keep their order among themselves. It aborts as the socket closes. */
export type Sender = AbortSignal;

interface Queued {
  /** Set if its answer is a page, which may be long. */
  isPage?: boolean;
  sender?: Sender | undefined;
}

/** Says of each call in turn whether it still fits a commit, whose answers are all in memory at once. */
export function roomInCommit(): (isPage: boolean) => boolean {
  let [calls, pages] = [0, 0];
  return (isPage) => {
    if (calls === limits.callsPerCommit || (isPage && pages === limits.pagesPerCommit))
      return false;
    calls++;
    if (isPage) pages++;
    return true;
  };
}

/** The work that waits for a commit, oldest first. */
export class Backlog<Work extends Queued> {
  #queued: Work[] = [];

  get size(): number {
    return this.#queued.length;
  }

  add(work: Work): void {
    this.#queued.push(work);
  }

  /** Takes one commit's worth. */
  take(): Work[] {
    const fits = roomInCommit();
    const end = this.#queued.findIndex(({ isPage = false }) => !fits(isPage));
    return this.#queued.splice(0, end >= 0 ? end : Infinity);
  }

  /**
   * Follows a commit, with what that did not come to. If it stopped amid a socket's calls, the rest
   * of them go to the back, so that one with much to ask does not keep everyone else waiting.
   */
  putBack(undone: Work[], done: Work[]): void {
    const queued = [...undone, ...this.#queued];
    const sender = queued[0]?.sender;
    const hasHadTurn = sender !== undefined && done.some((work) => work.sender === sender);
    const isBehind = (work: Work) => hasHadTurn && work.sender === sender;
    this.#queued = [...queued.filter((work) => !isBehind(work)), ...queued.filter(isBehind)];
  }

  /** Takes out what the test picks. */
  remove(isPicked: (work: Work) => boolean): Work[] {
    const picked = this.#queued.filter(isPicked);
    if (picked.length > 0) this.#queued = this.#queued.filter((work) => !isPicked(work));
    return picked;
  }
}
