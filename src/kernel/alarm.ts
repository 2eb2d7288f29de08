export interface AlarmStorage {
  getAlarm(): Promise<number | null>;
  setAlarm(at: number): Promise<void>;
  deleteAlarm(): Promise<void>;
}

/** The object's one alarm, kept no later than its earliest due row. Each change is a billed write. */
export class Alarm {
  readonly #storage: AlarmStorage;
  #setFor: number | null = null;

  constructor(storage: AlarmStorage) {
    this.#storage = storage;
  }

  async load(): Promise<void> {
    this.#setFor = await this.#storage.getAlarm();
  }

  /** The runtime clears an alarm as it rings. */
  rang(): void {
    this.#setFor = null;
  }

  arm(dueAt: number | null, now: number): void {
    const setFor = this.#setFor;
    if (dueAt === null) {
      if (setFor !== null) void this.#storage.deleteAlarm();
      this.#setFor = null;
      return;
    }
    // An early alarm is left to ring and re-arm. An overdue one may have been dropped.
    const at = Math.max(dueAt, now + 1);
    if (setFor !== null && setFor > now && setFor <= at) return;
    this.#setFor = at;
    void this.#storage.setAlarm(at);
  }
}
