/**
 * Tells whether a run's code still needs any of its waits. The loser of a `Promise.race` is never
 * told that it lost. To sleep on for it would freeze the winner's work on Trigger.dev, and keep an
 * Inngest run from finishing.
 *
 * `Promise.race` hands the same `resolve` and `reject` to each of its promises, so once one promise
 * has called either, the others' calls can change nothing. In any doubt a wait counts as needed.
 */

type Handler = ((value: unknown) => unknown) | null | undefined;

/** Who is listening to one promise. */
interface Interest {
  awaits: number;
  listeners: { handlers: Handler[]; derived: Interest }[];
}

/** The waits of one execution that have not ended. */
export class Demand {
  readonly #open = new Set<Interest>();
  /** The `resolve` and `reject` functions that have been called. */
  readonly #spent = new WeakSet<object>();
  readonly #onRise: () => void;

  /** `onRise` is called whenever a wait may have become needed again. */
  constructor(onRise: () => void) {
    this.#onRise = onRise;
  }

  get isAnyNeeded(): boolean {
    return [...this.#open].some((interest) => this.#isNeeded(interest));
  }

  /** Gives a promise like `wait`, whose listeners are known. */
  track<T>(wait: Promise<T>): Promise<T> {
    const interest: Interest = { awaits: 0, listeners: [] };
    this.#open.add(interest);
    return this.#observe(
      wait.finally(() => this.#open.delete(interest)),
      interest,
    );
  }

  #isNeeded({ awaits, listeners }: Interest): boolean {
    const isSpent = (handler: Handler): boolean => !!handler && this.#spent.has(handler);
    return (
      awaits > 0 ||
      listeners.length === 0 ||
      listeners.some(({ handlers, derived }) => !handlers.some(isSpent) && this.#isNeeded(derived))
    );
  }

  #observe<T>(promise: Promise<T>, interest: Interest): Promise<T> {
    // A wait that its run has left behind fails with the run. Unhandled, that would end the process.
    promise.catch(() => {});
    // An `await` calls no `then`, but it does read `constructor`.
    const get = (): PromiseConstructor => {
      interest.awaits++;
      this.#onRise();
      return Promise;
    };
    const then = (...handlers: Handler[]): Promise<unknown> => {
      const { awaits } = interest;
      const [onValue, onError] = handlers.map((handler) => this.#spending(handler));
      const next = Promise.prototype.then.call(promise, onValue, onError);
      // So has the native `then` just now, and `Promise.race` before it called this one.
      interest.awaits = Math.max(0, awaits - (handlers.some(isResolver) ? 1 : 0));
      const derived: Interest = { awaits: 0, listeners: [] };
      interest.listeners.push({ handlers, derived });
      return this.#observe(next, derived);
    };
    // biome-ignore lint/suspicious/noThenProperty: it is a promise
    return Object.defineProperties(promise, { constructor: { get }, then: { value: then } });
  }

  #spending(handler: Handler): Handler {
    if (!isResolver(handler)) return handler;
    return (value) => {
      this.#spent.add(handler);
      return handler(value);
    };
  }
}

/** A promise's `resolve` or `reject`, which unlike other built-in functions has no name. */
function isResolver(handler: Handler): handler is NonNullable<Handler> {
  return (
    typeof handler === "function" &&
    handler.name === "" &&
    /\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(handler))
  );
}
