import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { readMessages } from "./http.mjs";

const CONNECTIONS = 16;
/** Longer than the Worker holds a create whose lookback is still under way. */
const SILENCE_MS = 900_000;
const PAUSE_MS = 5;

/**
 * Sends prebuilt requests over keep-alive sockets, as fast as they are answered or one every
 * `everyMs`. Gives `{sentAt, at, status, json}` for each. Answers are parsed only after the last has
 * come, and must be 200 unless `mayRefuse`.
 */
export async function send(port, requests, { everyMs, mayRefuse, connections = CONNECTIONS } = {}) {
  const count = Math.min(connections, requests.length);
  const sockets = Array.from({ length: count }, () => socketTo(port));
  const answers = new Array(requests.length);
  try {
    await Promise.all(sockets.map((socket) => once(socket, "connect")));
    const queue = requests.entries();
    const started = performance.now();
    const drain = async (socket) => {
      const exchange = exchanger(socket);
      for (const [index, request] of queue) {
        if (everyMs) await sleep(Math.max(0, started + index * everyMs - performance.now()));
        answers[index] = await exchange(request);
      }
    };
    await Promise.all(sockets.map(drain));
  } finally {
    for (const socket of sockets) socket.destroy();
  }
  return answers.map((answer) => parsed(answer, mayRefuse));
}

/**
 * Sends one request from `next` at a time, with a short pause after each, until `signal` aborts. Each
 * answer also has `cpuMs`: how much of its wait the server spent running.
 */
export async function sendUntil(server, next, signal) {
  const socket = socketTo(server.port);
  const answers = [];
  try {
    await once(socket, "connect");
    const exchange = exchanger(socket);
    do {
      const before = server.cpuMs();
      answers.push({ ...parsed(await exchange(next())), cpuMs: server.cpuMs() - before });
      await sleep(PAUSE_MS);
    } while (!signal.aborted);
  } finally {
    socket.destroy();
  }
  return answers;
}

const socketTo = (port) => connect({ host: "127.0.0.1", port, noDelay: true });

function parsed({ head, body, sentAt, at }, mayRefuse) {
  const status = Number(head.split(" ", 2)[1]);
  if (status !== 200 && !(mayRefuse && [429, 503].includes(status)))
    assert.fail(`${head}\n\n${body}`);
  return { sentAt, at, status, json: JSON.parse(body) };
}

function exchanger(socket) {
  let pending;
  readMessages(socket, (message) => pending.resolve({ ...message, sentAt: pending.sentAt }));
  socket.setTimeout(SILENCE_MS, () => socket.destroy(new Error("No answer came")));
  socket.on("error", (error) => pending?.reject(error));
  socket.on("close", () => pending?.reject(new Error("The connection was closed")));
  return (request) => {
    assert(socket.writable, "The connection was closed");
    pending = { ...Promise.withResolvers(), sentAt: performance.now() };
    socket.write(request);
    return pending.promise;
  };
}

/** From the first request to the last of `ends`, which are answers or callbacks. */
export function elapsedMs(answers, ends = answers) {
  return ends.reduce((last, { at }) => Math.max(last, at), 0) - answers[0].sentAt;
}

/**
 * Call the result to learn the server's CPU time since, for each of `count` deliveries, and what
 * percentage of one core this process has used.
 */
export function watchCpu(server, count) {
  const [before, serverBefore, started] = [process.cpuUsage(), server.cpuMs(), performance.now()];
  return () => {
    const { user, system } = process.cpuUsage(before);
    return {
      cpuMs: (server.cpuMs() - serverBefore) / count,
      "generator CPU %": (user + system) / 10 / (performance.now() - started),
    };
  };
}
