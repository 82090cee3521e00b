/** Which ports of 127.0.0.1 are free. */

import { once } from "node:events";
import { createServer } from "node:net";

/** Whether something listens there. */
export async function isTaken(port: number): Promise<boolean> {
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return true;
    throw error;
  }
  await once(probe.close(), "close");
  return false;
}

/** The first free one, counting up from `port`. */
export async function freePortFrom(port: number): Promise<number> {
  return (await isTaken(port)) ? freePortFrom(port + 1) : port;
}
