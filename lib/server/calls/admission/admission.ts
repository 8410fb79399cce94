import type { CallMemory, MemoryShares } from "../../../base/memory.js";
import type { Metrics } from "../../../telemetry/metrics.js";
import { later, onAbort } from "../../../transport/abort.js";
import { NotStarted } from "../../../transport/service.js";
import type { Limits } from "../limits.js";
import { CallMemories, ORDINARY_BYTES } from "./call-memory.js";
import { type Cause, choosePoolEviction, chooseSlotEviction, evictionError, graceMs } from "./give-way.js";
import type { Occupant } from "./occupant.js";
import { type Hold, Pool } from "./pool.js";

/** Gives back what was taken. */
export type Release = () => void;

/** Extra open calls allowed for those that run no query, or have not sent theirs yet. */
const SPARE_CALLS = 256;

/** The most open calls for status, lists of calls and cancelling. No other call takes their room. */
const STEERING_CALLS = 64;

/** A slot that is still held this long after its call ended is no longer expected to come free. */
const CLEAN_UP_MS = 2000;

type ShedCause = "open" | "request_bytes" | "loading" | "queue_full" | "queue_timeout";

/** A pool without a queue: when it is full, either a call is evicted or the new call is shed. */
interface BoundedPool {
  readonly pool: Pool;
  readonly size: number;
  readonly cause: ShedCause;
  readonly whenFull: string;
}

const isRunning = ({ call }: Hold): boolean => call.endedAt === undefined;

/**
 * Admission control. A query takes its slot only after its inputs have arrived. Otherwise it could deadlock, holding
 * the slot that the fragments which produce those inputs need. Calls wait only for slots and for large requests'
 * memory.
 */
export class Admission {
  readonly #limits: Limits;
  readonly #metrics: Metrics;
  /** Queued queries are in here too, with an amount of 0. */
  readonly #slots = new Pool();
  /** The queued queries, each with the function that starts it. */
  readonly #waiting = new Map<Hold, () => void>();
  readonly #pools: Readonly<
    Record<"open" | "steering" | "loading" | "queue" | "ordinaryBytes" | "awaitingBytes", BoundedPool>
  >;
  readonly #memories: CallMemories;

  constructor(limits: Limits, { metrics, memory }: { metrics: Metrics; memory: MemoryShares }) {
    this.#limits = limits;
    this.#metrics = metrics;
    const { maxQueries, maxQueue } = limits;
    const queries = maxQueries + maxQueue;
    const calls = 2 * queries + SPARE_CALLS;
    // A waiting call holds its ordinary bytes, and as much again in socket buffers.
    const awaiting = Math.max(1, Math.floor(memory.ordinaryCalls / ORDINARY_BYTES / 2));
    const boundedPool = (cause: ShedCause, size: number, whenFull: string): BoundedPool => ({
      pool: new Pool(),
      size,
      cause,
      whenFull,
    });
    this.#pools = {
      open: boundedPool("open", calls, `${calls} calls are open`),
      steering: boundedPool("open", STEERING_CALLS, `${STEERING_CALLS} calls about its status and calls are open`),
      loading: boundedPool("loading", queries, `the inputs of ${queries} calls are still arriving`),
      queue: boundedPool(
        "queue_full",
        maxQueue,
        `its limits of ${maxQueries} running and ${maxQueue} queued queries are reached`,
      ),
      ordinaryBytes: boundedPool(
        "request_bytes",
        memory.ordinaryCalls,
        `the requests of its open calls take over ${memory.ordinaryCalls} bytes`,
      ),
      awaitingBytes: boundedPool("request_bytes", awaiting, `${awaiting} large requests wait for memory already`),
    };
    const { ordinaryBytes, awaitingBytes } = this.#pools;
    this.#memories = new CallMemories({
      ...memory,
      ordinary: ordinaryBytes.pool,
      waitMs: limits.queueTimeoutMs,
      checkOrdinary: (hold) => this.#makeRoom(ordinaryBytes, hold),
      beginWaiting: (call) => this.#enter(awaitingBytes, call),
      tooLate: () =>
        this.#shed("request_bytes", `no memory for a large request came free in ${limits.queueTimeoutMs} ms`),
    });
  }

  get running(): number {
    return this.#slots.total;
  }

  get queued(): number {
    return this.#waiting.size;
  }

  get loading(): number {
    return this.#pools.loading.pool.total;
  }

  /** Counts the call as open, and creates its memory account. */
  open(call: Occupant, pool: "open" | "steering" = "open"): { readonly memory: CallMemory; readonly release: Release } {
    const leave = this.#enter(this.#pools[pool], call);
    const memory = this.#memories.open(call);
    const release = (): void => {
      leave();
      memory.close();
    };
    return { memory, release };
  }

  /** Evicts a stalled call that holds memory which another call is waiting for. */
  freeMemory(): void {
    const { nextWaiter, large } = this.#memories;
    const eviction = nextWaiter && choosePoolEviction(nextWaiter, large, this.#limits);
    if (eviction?.cause === "stalled") this.evict(eviction.hold.call, eviction.cause);
  }

  /** Counts the call among those that are receiving inputs. */
  beginLoading(call: Occupant): Release {
    return this.#enter(this.#pools.loading, call);
  }

  /** A slot, if one is free now. */
  takeFreeSlot(call: Occupant): Release | undefined {
    if (this.running >= this.#limits.maxQueries) return undefined;
    return this.#started(this.#slots.add(call, 1), 0);
  }

  async waitForSlot(call: Occupant): Promise<Release> {
    const free = this.takeFreeSlot(call);
    if (free) return free;
    const { queueTimeoutMs } = this.#limits;
    const leaveQueue = this.#joinQueue(call);
    const hold = this.#slots.add(call, 0);
    let stopTimer = (): void => {};
    let stopListening = (): void => {};
    try {
      await new Promise<void>((resolve, reject) => {
        const giveUp = (why: () => Error): void => {
          if (!this.#waiting.delete(hold)) return;
          this.#slots.remove(hold);
          reject(why());
        };
        this.#waiting.set(hold, resolve);
        const late = (): Error => this.#shed("queue_timeout", `no slot came free in ${queueTimeoutMs} ms`);
        stopTimer = later(queueTimeoutMs, () => giveUp(late));
        stopListening = onAbort(call.signal, (reason) => giveUp(() => reason));
      });
    } finally {
      stopTimer();
      stopListening();
      leaveQueue();
    }
    return this.#started(hold, performance.now() - hold.since);
  }

  /** Evicts the running calls that must give up their slots to queued queries. */
  freeSlots(): void {
    if (this.queued === 0) return;
    const waiters = [...this.#waiting.keys()].sort(this.#slots.fairestFirst);
    const holds = this.#slots.holds;
    const now = performance.now();
    const coming = holds.filter(({ call }) => call.endedAt !== undefined && now - call.endedAt < CLEAN_UP_MS);
    let running = holds.filter(isRunning);
    for (const waiter of waiters.slice(coming.length)) {
      const eviction = chooseSlotEviction(waiter.call, now - waiter.since, running, this.#slots, this.#limits);
      // A slot would go to this waiter, so none is freed for those behind it.
      if (eviction === undefined) return;
      this.evict(eviction.hold.call, eviction.cause);
      // Fair shares change only once the slot has been handed over, so evict one call at a time.
      if (eviction.cause === "over_share") return;
      running = running.filter((hold) => hold !== eviction.hold);
    }
  }

  evict(call: Occupant, cause: Cause): void {
    if (call.endedAt !== undefined) return;
    this.#metrics.record("ferry_evicted_total", 1, { cause });
    call.fail(evictionError(call, cause));
  }

  /** A query for which a slot is freed at once needs no place in the queue. */
  #joinQueue(call: Occupant): Release {
    const { queue } = this.#pools;
    if (queue.pool.total >= queue.size) {
      const running = this.#slots.holds.filter(isRunning);
      const eviction = chooseSlotEviction(call, graceMs(this.#limits), running, this.#slots, this.#limits);
      if (eviction && eviction.cause !== "over_share") {
        this.evict(eviction.hold.call, eviction.cause);
        return () => {};
      }
    }
    return this.#enter(queue, call);
  }

  #started(hold: Hold, waitedMs: number): Release {
    this.#metrics.record("ferry_queue_wait_seconds", waitedMs / 1000);
    return () => {
      this.#slots.remove(hold);
      this.#startNext();
    };
  }

  /** The slot passes straight to a waiter, so that no newcomer overtakes it. */
  #startNext(): void {
    if (this.queued === 0 || this.running >= this.#limits.maxQueries) return;
    const next = [...this.#waiting.keys()].reduce((a, b) => (this.#slots.fairestFirst(a, b) <= 0 ? a : b));
    this.#slots.grow(next, 1);
    this.#waiting.get(next)?.();
    this.#waiting.delete(next);
  }

  #enter(boundedPool: BoundedPool, call: Occupant): Release {
    const hold = boundedPool.pool.add(call, 1);
    this.#makeRoom(boundedPool, hold);
    return () => boundedPool.pool.remove(hold);
  }

  /** Evicts calls until the pool is within its size. If none can be evicted, removes `newcomer` and throws. */
  #makeRoom({ pool, size, cause, whenFull }: BoundedPool, newcomer: Hold): void {
    while (pool.total > size) {
      const eviction = choosePoolEviction(newcomer, pool, this.#limits);
      pool.remove(eviction?.hold ?? newcomer);
      if (eviction === undefined) throw this.#shed(cause, whenFull);
      this.evict(eviction.hold.call, eviction.cause);
    }
  }

  #shed(cause: ShedCause, why: string): NotStarted {
    this.#metrics.record("ferry_shed_total", 1, { cause });
    const more =
      cause === "request_bytes" ? "give the server more memory" : "raise the server's --max-queries or --max-queue";
    return new NotStarted({
      code: "resource_exhausted",
      problem: `the server is overloaded: ${why}`,
      remedy: `call again later, add replicas, or ${more}`,
    });
  }
}
