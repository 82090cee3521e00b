/**
 * Which of the user's own Workers run beside hookwait. Locally each runtime has its own Workflow
 * storage, so a callback finds an instance only if its Worker shares hookwait's.
 */

import { globSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { unstable_readConfig } from "wrangler";
import { WRANGLER_CONFIGS } from "./config-file.ts";
import { describeError, type WorkerRef } from "./wrangler.ts";

/** One of the user's Workers. */
export interface OwnWorker extends WorkerRef {
  name: string;
  /** Its config's `dev.port`. */
  port: number | undefined;
  workflowNames: string[];
}

/**
 * The Workers whose configs are `given`, or else those near hookwait's config that hold a Workflow
 * which it binds. `warn` is told of each binding that will not work.
 */
export function ownWorkers(
  hookwait: WorkerRef,
  given: string[] | undefined,
  warn: (line: string) => void,
): OwnWorker[] {
  if (given?.length === 0) return [];
  const { name: ownName, workflows } = readConfig(hookwait);
  const bound = workflows.filter(({ script_name = ownName }) => script_name !== ownName);
  const wanted = [...new Set(bound.map(({ script_name }) => script_name))];
  const workers = given
    ? given.map((config) => workerIn(config, hookwait.env, wanted))
    : search(hookwait, wanted, warn);
  refuseNamesakes([{ ...hookwait, name: ownName ?? "" }, ...workers]);

  for (const { binding, name, script_name } of bound) {
    const holder = workers.find((worker) => worker.name === script_name);
    const problem = `Callbacks to the Workflow ${binding} will fail here`;
    if (!holder) {
      warn(`${problem}: no config was found for its Worker, "${script_name}". Use --worker FILE.`);
    } else if (holder.workflowNames.length > 0 && !holder.workflowNames.includes(name)) {
      warn(`${problem}: ${shown(holder.config)} has no Workflow named "${name}".`);
    }
  }
  return workers;
}

/** Looks in the config's folder and two levels below. The nearest wins, as a build's copy is deeper. */
function search(
  hookwait: WorkerRef,
  wanted: (string | undefined)[],
  warn: (line: string) => void,
): OwnWorker[] {
  if (wanted.length === 0) return [];
  const cwd = dirname(hookwait.config);
  const exclude = (path: string): boolean => basename(path) === "node_modules";
  const found: OwnWorker[] = [];
  for (const folder of ["", "*/", "*/*/"]) {
    const missing = wanted.filter((name) => !found.some((worker) => worker.name === name));
    if (missing.length === 0) break;
    const patterns = WRANGLER_CONFIGS.map((name) => folder + name);
    for (const path of globSync(patterns, { cwd, exclude }).sort()) {
      try {
        const worker = workerIn(join(cwd, path), hookwait.env, missing);
        if (missing.includes(worker.name)) found.push(worker);
      } catch (error) {
        warn(`Passed over ${shown(join(cwd, path))}: ${describeError(error)}`);
      }
    }
  }
  return found;
}

/** A config's Worker in `env`, unless it has no such environment or only its top level is wanted. */
function workerIn(
  config: string,
  env: string | undefined,
  wanted: (string | undefined)[],
): OwnWorker {
  const envs = env && readConfig({ config, env: undefined }).definedEnvironments?.includes(env);
  const choices = (envs ? [env, undefined] : [undefined]).map((env) => {
    const { name, dev, workflows } = readConfig({ config, env });
    if (!name) throw new Error(`${shown(config)} gives its Worker no name`);
    return { config, env, name, port: dev.port, workflowNames: workflows.map((it) => it.name) };
  });
  return choices.find(({ name }) => wanted.includes(name)) ?? (choices[0] as OwnWorker);
}

/** A runtime tells its Workers apart by name, and would wait for ever for the second. */
function refuseNamesakes(workers: Pick<OwnWorker, "name" | "config">[]): void {
  for (const [name, namesakes] of Map.groupBy(workers, (worker) => worker.name)) {
    if (namesakes.length === 1) continue;
    const configs = namesakes.map(({ config }) => shown(config)).join(" and ");
    throw new Error(`${configs} both name the Worker "${name}". Choose with --worker FILE.`);
  }
}

function readConfig({ config, env }: WorkerRef): ReturnType<typeof unstable_readConfig> {
  return unstable_readConfig({ config, env }, { hideWarnings: true });
}

function shown(path: string): string {
  return relative(".", path).replaceAll(sep, "/");
}
