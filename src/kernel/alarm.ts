/** If ringing the alarm ends in a crash, the next ring comes this much later. */
const RECOVERY_MS = 30_000;

export interface AlarmStorage {
  getAlarm(): Promise<number | null>;
  setAlarm(at: number): Promise<void>;
  deleteAlarm(): Promise<void>;
}

/** The object's one alarm, kept no later than its earliest due row. Each change is a billed write. */
export class Alarm {
  readonly #storage: AlarmStorage;
  #setFor: number | null = null;
  #isProvisional = false;

  constructor(storage: AlarmStorage) {
    this.#storage = storage;
  }

  async load(): Promise<void> {
    this.#setFor = await this.#storage.getAlarm();
  }

  /** The runtime clears an alarm as it rings, so another stands in until `arm` is next called. */
  rang(now: number): void {
    this.#set(now + RECOVERY_MS);
    this.#isProvisional = true;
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
    const isEarly = setFor !== null && setFor > now && setFor <= at;
    if (this.#isProvisional || !isEarly) this.#set(at);
  }

  #set(at: number): void {
    this.#setFor = at;
    this.#isProvisional = false;
    void this.#storage.setAlarm(at);
  }
}
