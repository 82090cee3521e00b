/** Compiled, never run. A line under `@ts-expect-error` must fail, and no other may. */

import { type GroupOutput, verifyCallback, type WaitResult } from "hookwait";
import { same } from "./same.ts";

type Paid = { amount: number };
declare const request: Request;

export async function resultOf<TEvent>(): Promise<WaitResult<TEvent>> {
  return (await verifyCallback<TEvent>(request)).result;
}

const plain = (await verifyCallback<Paid>(request)).result;
if (plain.ok) same<Paid>()(plain.output.event);

const { result } = await verifyCallback<Paid, GroupOutput>(request);
if (result.ok) {
  // @ts-expect-error It may be a group's
  result.output.event;
  if ("resumed" in result.output) same<string[]>()(result.output.resumed);
  else same<Paid>()(result.output.event);
}
