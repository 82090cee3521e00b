/** `npm start`: `hookwait dev`, with the checkout example played against it first. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { command, parseArguments } from "../client/cli/command.ts";
import { DEV_OPTIONS, serve, startDev } from "../client/cli/commands/dev.ts";
import { reportFailure } from "../client/cli/terminal.ts";
import { PACKAGE_ROOT } from "../client/local/package-root.ts";

const start = command({
  summary: "Run hookwait and play the checkout example",
  options: { ...DEV_OPTIONS, once: { help: "Exit after the example" } },
  async run(options) {
    const server = await startDev(options);
    const example = spawn(
      process.execPath,
      [...process.execArgv, join(PACKAGE_ROOT, "examples/checkout.mjs")],
      {
        env: { ...process.env, ...server.clientEnv },
        stdio: "inherit",
      },
    );
    const [exitCode] = await once(example, "exit");
    if (exitCode === 0 && !options.once) return serve(server);
    await server.stop();
    if (exitCode !== 0) throw new Error("The run was not resumed");
  },
});

try {
  await start.run(...parseArguments(start, process.argv.slice(2)));
} catch (error) {
  reportFailure(error);
}
