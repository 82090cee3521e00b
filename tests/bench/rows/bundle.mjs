import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { rounds } from "../options.mjs";
import { number } from "../report.mjs";
import { BUILD_FILES, Floor, Hookwait } from "../servers.mjs";
import { compare, interleave } from "../statistics.mjs";

const TARGET_BYTES = 3_000_000;
const START_UP_MS = 100;

export async function bundle() {
  const bytes = Buffer.concat(BUILD_FILES.map((file) => readFileSync(file)));
  const gzipped = gzipSync(bytes).length;
  const runs = await interleave(rounds(9), {
    hookwait: () => startUp(new Hookwait()),
    floor: () => startUp(new Floor()),
  });
  const { ours, baseline } = compare(runs.hookwait, runs.floor, "ms");
  return [
    {
      work: "Bundle, gzipped",
      measured: `**${number(gzipped / 1000)} KB**, from ${number(bytes.length / 1000)} KB`,
      target: "under 3 MB",
      isMet: gzipped < TARGET_BYTES,
    },
    {
      work: "Start-up, from launching workerd to its first answer",
      measured: `**${number(ours - baseline)} ms** over the floor: ${number(ours)} against ${number(baseline)} ms`,
      target: `at most ${START_UP_MS} ms over`,
      isMet: ours - baseline <= START_UP_MS,
    },
  ];
}

async function startUp(server) {
  const started = performance.now();
  await server.start();
  const { status } = await (await fetch(`${server.url}/health`)).json();
  const ms = performance.now() - started;
  assert.equal(status, "ok");
  await server.stop();
  return { ms };
}
