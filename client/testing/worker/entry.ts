/** What `hookwait/testing` runs in workerd: the unchanged build, on a clock that a test can move. */

import * as build from "hookwait-worker";
import { advance, changing, type Env, type ObjectClass, onClock, undisturbed } from "./clock.ts";
import { COMMAND_PATH, type Command } from "./commands.ts";
import { hold, holdMsOf } from "./long-polls.ts";

interface Context {
  waitUntil(task: Promise<unknown>): void;
}

interface Workflow {
  create(options: object): Promise<{ id: string }>;
  get(id: string): Promise<{ status(): Promise<unknown> }>;
}

export const EndpointObject: ObjectClass = onClock("ENDPOINTS", build.EndpointObject);
export const SenderObject: ObjectClass = onClock("SENDERS", build.SenderObject);
/** It sets no alarm. */
export const RegistryObject: ObjectClass = build.RegistryObject;

export default {
  fetch(request: Request, env: Env, context: Context): Promise<Response> {
    const response = answer(request, env, context);
    // If its caller hung up, the runtime would drop it, and the clock would wait for it for ever.
    context.waitUntil(response);
    return response;
  },
};

function answer(request: Request, env: Env, context: Context): Promise<Response> {
  const serve = (request: Request) => build.default.fetch(request, env, context);
  const hasKey = request.headers.get("authorization") === `Bearer ${env.HOOKWAIT_API_KEY}`;
  if (hasKey && new URL(request.url).pathname === COMMAND_PATH) {
    return obey(request, env).then(
      (result) => Response.json(result ?? null),
      (error) => new Response(error.message, { status: 400 }),
    );
  }
  const holdMs = holdMsOf(request);
  if (holdMs > 0) return hold(request, holdMs, (read) => undisturbed(serve(read)));
  return changing(serve(request));
}

async function obey(request: Request, env: Env): Promise<unknown> {
  const command = (await request.json()) as Command;
  if (command.op === "advance") return advance(command.ms, env);
  const workflow = env[command.binding] as Workflow | undefined;
  if (typeof workflow?.create !== "function") {
    throw new Error(`The config given to startHookwait binds no Workflow as ${command.binding}`);
  }
  if (command.op === "status") return (await workflow.get(command.id)).status();
  return (await workflow.create({ id: command.id, params: command.params })).id;
}
