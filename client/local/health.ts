/** Asks a Worker, local or deployed, whether it can serve. */

const TIMEOUT_MS = 15_000;

/** What keeps a Worker from serving, in words for the user. */
export interface HealthProblem {
  message: string;
  /** The Worker itself answered, and named a setting. */
  isSetting: boolean;
}

/** Why the Worker at `url` is not healthy, or undefined if it is. */
export async function healthProblem(url: string): Promise<HealthProblem | undefined> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(new URL("/health", url), { redirect: "manual", signal });
    const body = (await response.json().catch(() => null)) as Record<string, string> | null;
    if (response.ok && body?.status === "ok") return undefined;
    if (body?.code === "not_configured") return { message: String(body.error), isSetting: true };
    return { message: `${url}/health answered ${response.status}`, isSetting: false };
  } catch {
    return { message: `${url} does not answer`, isSetting: false };
  }
}
