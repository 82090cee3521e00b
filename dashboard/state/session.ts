/** The API key. It lives in this tab's sessionStorage and travels only in a header. */

import { computed, signal } from "@preact/signals";
import { Api, type RequestOptions } from "../../client/core/api.ts";
import { ApiError, WebhookEndpointNotFoundError } from "../../client/core/errors.ts";
import { parse } from "../../client/core/json.ts";
import { keys } from "../../client/core/keys.ts";
import type { Caller } from "../../client/core/wire.ts";

const STORAGE_NAME = "hookwait-api-key";
const REQUEST_TIMEOUT_MS = 30_000;

export const apiKey = signal<string | null>(sessionStorage.getItem(STORAGE_NAME));
/** Why the last session ended, when it was not the user's choice. */
export const signOutReason = signal<string | null>(null);
/** Whose key it is. After a reload this is unknown until the API has been asked again. */
export const caller = signal<Caller | null>(null);
export const canChange = computed(() => caller.value?.role === "operator");

/** What the functions of the client's core send their requests through. */
export const api = { request };

export async function signIn(key: string): Promise<void> {
  const who = await keys(() => connect(key)).current();
  if (who.role === "run") throw new ApiError(401, "A run's key opens no page.");
  sessionStorage.setItem(STORAGE_NAME, key);
  caller.value = who;
  apiKey.value = key;
}

export function signOut(reason: string | null): void {
  sessionStorage.removeItem(STORAGE_NAME);
  signOutReason.value = reason;
  apiKey.value = null;
  caller.value = null;
}

export async function identify(): Promise<Caller> {
  caller.value ??= await keys(() => api).current();
  return caller.value;
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

export async function requestText(
  method: string,
  path: string,
  options: RequestOptions = {},
): Promise<string> {
  const key = apiKey.peek();
  if (key === null) throw new Error("Sign in first.");
  try {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    return await connect(key).text(method, path, { ...options, signal });
  } catch (error) {
    if (isUnauthorized(error) && key === apiKey.peek()) {
      signOut("The API key is no longer accepted. Enter the current one.");
    }
    throw inPlainWords(error);
  }
}

export async function request<T>(
  method: string,
  path: string,
  options: RequestOptions = {},
): Promise<T> {
  return parse<T>(await requestText(method, path, options));
}

function connect(key: string): Api {
  return new Api({ baseURL: location.origin, accessToken: key });
}

/** For the failures whose own message is meant for a programmer. */
function inPlainWords(error: unknown): unknown {
  if (error instanceof WebhookEndpointNotFoundError) {
    return new WebhookEndpointNotFoundError("There is no endpoint of that name.");
  }
  if (error instanceof DOMException && error.name === "TimeoutError") {
    return new Error("hookwait did not answer in time. A change may still have been made.");
  }
  return error;
}
