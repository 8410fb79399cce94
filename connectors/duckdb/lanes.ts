/** How long all lanes must be busy before a waiting statement gets a trial run, and how long a trial lasts. */
const PATIENCE_MS = 50;
const TRIAL_MS = 250;

/** Work for a pool thread. Given a `trial` signal, it must stop when that aborts and leave nothing behind. */
export type LaneWork<T> = (trial?: AbortSignal) => Promise<T>;

interface Waiter {
  readonly start: () => void;
  /** Undefined if the work cannot start over, or has had its trial. */
  tryOut: (() => void) | undefined;
  onTrial: boolean;
}

/**
 * Shares libuv's thread pool. DuckDB runs and fetches on a pool thread, which stays blocked for as long as that
 * takes, so a few long queries would stop all file access and every other call.
 *
 * Queries therefore take turns in fewer lanes than there are threads. When long ones hold every lane, each new
 * statement gets a short trial on a spare thread: a quick one finishes there, and a slow one starts over in its turn.
 */
export class Lanes {
  #free: number;
  readonly #queue = new Set<Waiter>();
  #lastStart = 0;
  #trialRunning = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(count: number) {
    this.#free = count;
  }

  /** `repeatable` work may be given a trial, and so may be called twice. */
  run<T>(work: LaneWork<T>, options: { readonly signal: AbortSignal; readonly repeatable: boolean }): Promise<T> {
    const { signal, repeatable } = options;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#queue.delete(waiter);
        signal.removeEventListener("abort", giveUp);
      };
      const giveUp = (): void => {
        if (waiter.onTrial) return;
        leave();
        reject(signal.reason);
      };
      const start = async (): Promise<void> => {
        leave();
        await work().then(resolve, reject);
        this.#free++;
        this.#dispatch();
      };
      const tryOut = async (): Promise<void> => {
        const trial = new AbortController();
        const timer = setTimeout(() => trial.abort(), TRIAL_MS);
        try {
          resolve(await work(trial.signal));
          leave();
        } catch (error) {
          if (!trial.signal.aborted || signal.aborted) {
            reject(signal.aborted ? signal.reason : error);
            leave();
          }
        }
        clearTimeout(timer);
        waiter.onTrial = this.#trialRunning = false;
        this.#dispatch();
      };
      const waiter: Waiter = { start, tryOut: repeatable ? tryOut : undefined, onTrial: false };
      signal.addEventListener("abort", giveUp);
      this.#queue.add(waiter);
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const waiter of this.#queue) {
      if (this.#free === 0) break;
      if (waiter.onTrial) continue;
      this.#free--;
      this.#lastStart = performance.now();
      waiter.start();
    }
    clearTimeout(this.#timer);
    const next = this.#trialRunning ? undefined : [...this.#queue].find((waiter) => waiter.tryOut);
    if (next?.tryOut === undefined) return;
    const wait = this.#lastStart + PATIENCE_MS - performance.now();
    if (wait > 0) {
      this.#timer = setTimeout(() => this.#dispatch(), wait);
      return;
    }
    const { tryOut } = next;
    next.tryOut = undefined;
    next.onTrial = this.#trialRunning = true;
    tryOut();
  }
}

/** The pool belongs to the process, so all engines share its lanes. */
export const lanes: Lanes = new Lanes(Math.max(1, (Number(process.env.UV_THREADPOOL_SIZE) || 4) - 2));

/** Rows are stored in short steps, which must not wait behind long queries, nor fill the pool when many calls upload. */
export const loadingLane: Lanes = new Lanes(1);
