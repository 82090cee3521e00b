/** What the doctor's checks found. */

import { ApiConnectionError } from "../../core/errors.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";

/** One check's outcome. Only `fail` makes the deployment unhealthy. */
export interface Finding {
  check: string;
  status: "ok" | "warn" | "fail" | "skip";
  message: string;
  /** How to mend it, a line each. */
  advice: string[];
}

/** Thrown by a check for what may be wrong, and may not. */
export class Doubt extends UserFacingError {}

/** Runs checks, and tells `onFinding` of each as it ends. */
export class Report {
  readonly findings: Finding[] = [];
  readonly #onFinding: (finding: Finding) => void;

  constructor(onFinding: (finding: Finding) => void) {
    this.#onFinding = onFinding;
  }

  /** `work` gives what it saw, or throws. Once `signal` has aborted, this throws too. */
  async check(check: string, work: () => Promise<string>, signal?: AbortSignal): Promise<boolean> {
    signal?.throwIfAborted();
    try {
      this.#add({ check, status: "ok", message: await work(), advice: [] });
      return true;
    } catch (thrown) {
      signal?.throwIfAborted();
      const { message, advice } = explained(thrown);
      this.#add({ check, status: thrown instanceof Doubt ? "warn" : "fail", message, advice });
      return false;
    }
  }

  /** Records a check that an earlier failure has made pointless. */
  skip(check: string, message: string): void {
    this.#add({ check, status: "skip", message, advice: [] });
  }

  #add(finding: Finding): void {
    this.findings.push(finding);
    this.#onFinding(finding);
  }
}

/** Any error, with the best advice that it carries. */
export function explained(thrown: unknown): UserFacingError {
  const wraps = thrown instanceof ApiConnectionError && thrown.cause instanceof UserFacingError;
  const error = wraps ? thrown.cause : thrown;
  if (error instanceof UserFacingError) return error;
  return new UserFacingError(
    (error as Error).message,
    "`npx wrangler tail` shows the Worker's log.",
  );
}
