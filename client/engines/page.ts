/** An answer in pages, since it can be larger than a step's result may be. */

import { answerItems, handOver, isLast, type Question } from "../core/question.ts";
import type { WaiterApi } from "../core/waiter-api.ts";
import type { Waiter } from "../core/wire.ts";

/** At most 768 KiB once encoded: under Cloudflare's 1 MiB, the least that an engine gives a step. */
const PAGE_LENGTH = 256 * 1_024;

/** Where in an answer a page starts. */
export interface Cursor {
  item: number;
  offset: number;
}

/** A part of an answer's text, which has a line of JSON for each item. */
export interface Page {
  text: string;
  next?: Cursor;
}

/** Reads one page. The last one tells hookwait that the run has the result. */
export async function readPage(
  api: WaiterApi,
  question: Question,
  from: Cursor = { item: 0, offset: 0 },
  seen?: Waiter,
): Promise<Page> {
  let { item, offset } = from;
  let text = "";
  let hasEnded = false;
  for await (const each of answerItems(api, question, { skip: item, seen })) {
    const line = `${JSON.stringify(each)}\n`;
    const part = slice(line, offset, PAGE_LENGTH - text.length);
    if (offset + part.length < line.length) {
      // The rest of a stream can wait for the run's next question.
      if (question.after !== undefined && text !== "") return { text };
      return { text: text + part, next: { item, offset: offset + part.length } };
    }
    text += part;
    [item, offset] = [item + 1, 0];
    hasEnded = isLast(each);
  }
  if (hasEnded) await handOver(api, question);
  return { text };
}

/** As much of `whole` from `offset` on as one step can return. */
export function slice(whole: string, offset: number, length = PAGE_LENGTH): string {
  // Half of a surrogate pair would not survive an engine's UTF-8.
  return whole.slice(offset, offset + length).replace(/[\uD800-\uDBFF]$/, "");
}
