// Splits the main thread's work into time slices, so that sockets and health probes are served in between.

const SLICE_MS = 2;
/** While connections arrive, steps run in only one of so many passes. */
const PASSES_IN_A_RUSH = 8;

let connections = 0;

/** Node accepts one connection in a pass, so a probe waits a pass for each that came before it. This shortens those. */
export function noteConnection(): void {
  connections++;
}

/** Gives nothing if the step may run at once. */
type Turn = () => Promise<void> | undefined;

/** All who take these turns share one slice for each pass of the event loop, so a pass stays short however many they are. */
function turns(stepsPerPass: number): Turn {
  /** When this pass first let a step run. */
  let sliceStart: number | undefined;
  let steps = 0;
  let seenConnections = connections;
  let rushedPasses = 0;
  const waiting: (() => void)[] = [];

  const takeStep = (): boolean => {
    if (sliceStart === undefined) {
      sliceStart = performance.now();
      rushedPasses = seenConnections === connections ? 0 : (rushedPasses + 1) % PASSES_IN_A_RUSH;
      seenConnections = connections;
      steps = 0;
      setImmediate(endSlice);
    }
    if (rushedPasses > 0 || steps >= stepsPerPass) return false;
    if (steps > 0 && performance.now() - sliceStart > SLICE_MS) return false;
    steps++;
    return true;
  };
  const admitWaiting = (): void => {
    if (waiting.length === 0 || !takeStep()) return;
    waiting.shift()?.();
    // A tick that a microtask queues runs after all other microtasks, so the step's whole time is counted.
    queueMicrotask(() => process.nextTick(admitWaiting));
  };
  const endSlice = (): void => {
    sliceStart = undefined;
    admitWaiting();
  };
  return () => (takeStep() ? undefined : new Promise((resolve) => waiting.push(resolve)));
}

/** Await this before each step of long work. */
export const shareEventLoop: Turn = turns(Number.POSITIVE_INFINITY);

/**
 * Await this before starting or ending a call. One packet can open or close hundreds before any has done its work, so
 * they are counted too. They have a slice of their own, and do not wait behind long work.
 */
export const paceBurst: Turn = turns(16);
