/** The API key. It lives in this tab's sessionStorage and travels only in a header. */

import { signal } from "@preact/signals";
import { Api, type RequestOptions } from "../../client/core/api.ts";
import { ApiError } from "../../client/core/errors.ts";
import { parse } from "../../client/core/json.ts";

const STORAGE_NAME = "hookwait-api-key";
const REQUEST_TIMEOUT_MS = 30_000;

export const apiKey = signal<string | null>(sessionStorage.getItem(STORAGE_NAME));
/** Why the last session ended, when it was not the user's choice. */
export const signOutReason = signal<string | null>(null);

export async function signIn(key: string): Promise<void> {
  await send(key, "GET", "/endpoints", { query: { "page[size]": 1 } });
  sessionStorage.setItem(STORAGE_NAME, key);
  apiKey.value = key;
}

export function signOut(reason: string | null): void {
  sessionStorage.removeItem(STORAGE_NAME);
  signOutReason.value = reason;
  apiKey.value = null;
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
    return await send(key, method, path, options);
  } catch (error) {
    if (isUnauthorized(error) && key === apiKey.peek()) {
      signOut("The API key is no longer accepted. Enter the current one.");
    }
    throw error;
  }
}

export async function request<T>(
  method: string,
  path: string,
  options: RequestOptions = {},
): Promise<T> {
  return parse<T>(await requestText(method, path, options));
}

function send(key: string, method: string, path: string, options: RequestOptions): Promise<string> {
  const api = new Api({ baseURL: location.origin, accessToken: key });
  return api.text(method, path, { ...options, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}
