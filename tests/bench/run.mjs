/** The benchmark. Progress goes to stderr and the Markdown table to stdout: see docs/performance.md. */

import { availableParallelism, cpus } from "node:os";
import { cleanUp } from "./cleanup.mjs";
import { options, USAGE } from "./options.mjs";
import { number, table } from "./report.mjs";
import { bundle } from "./rows/bundle.mjs";
import { cost } from "./rows/cost.mjs";
import { endpoints } from "./rows/endpoints.mjs";
import { batch, fanout, hang, hangLarge } from "./rows/fan-out.mjs";
import { creates, large, million, unmatched } from "./rows/ingest.mjs";
import { lookback } from "./rows/lookback.mjs";
import { peers } from "./rows/peers.mjs";
import { relay } from "./rows/relay.mjs";
import { latency, resume } from "./rows/resume.mjs";
import { search } from "./rows/search.mjs";
import { soak } from "./rows/soak.mjs";
import { backlog, crowd, deletion, history, upgrade } from "./rows/stalls.mjs";
import { WIDE_ROWS } from "./rows/wide/index.mjs";
import { WORKERD_VERSION } from "./workerd.mjs";

const ROWS = {
  unmatched,
  creates,
  million,
  resume,
  peers,
  latency,
  large,
  fanout,
  batch,
  hang,
  "hang-large": hangLarge,
  relay,
  soak,
  history,
  backlog,
  deletion,
  upgrade,
  crowd,
  lookback,
  endpoints,
  search,
  cost,
  bundle,
  ...WIDE_ROWS,
};

const names = options.names.flatMap((name) => (name === "wide" ? Object.keys(WIDE_ROWS) : name));
const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
if (unknown !== undefined) {
  console.error(`No row "${unknown}". Rows: ${Object.keys(ROWS).join(" ")} wide\n${USAGE}`);
  process.exit(2);
}

const results = [];
for (const name of names.length > 0 ? names : Object.keys(ROWS)) {
  console.error(`\n== ${name}`);
  const started = performance.now();
  try {
    results.push(...(await ROWS[name]()));
  } catch (error) {
    console.error(error);
    results.push({ work: `\`${name}\``, measured: "a check failed", isMet: false });
    process.exitCode = 1;
  }
  await cleanUp();
  console.error(`took ${number((performance.now() - started) / 1000)} s`);
}

console.log(`\n${table(results)}\n`);
console.log(
  `Measured on ${availableParallelism()} cores of ${cpus()[0].model}, with workerd ${WORKERD_VERSION}.`,
);
if (options.quick) console.log("Run with --quick: these figures are too rough to quote.");
