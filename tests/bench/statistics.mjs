import { options } from "./options.mjs";
import { number, PREVIOUS, rateResult, slowdownResult } from "./report.mjs";

/** By nearest rank. */
export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export const median = (values) => percentile(values, 50);

/**
 * Warms each side up, then runs it `rounds` times in turn. The order reverses every round, so that
 * drift favours nobody. A side gives an object of figures; this gives each side's list. Short runs
 * need several `warmUps`, since V8 takes a few thousand requests to compile what they use.
 */
export async function interleave(rounds, sides, warmUps = 1) {
  const names = Object.keys(sides);
  const runs = Object.fromEntries(names.map((name) => [name, []]));
  for (const name of names) {
    for (let run = 0; run < (options.quick ? 1 : warmUps); run++) await sides[name]();
  }
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 === 0 ? names : names.toReversed()) {
      const figures = await sides[name]();
      runs[name].push(figures);
      logRun(name, figures);
    }
  }
  return runs;
}

export function logRun(name, figures) {
  const shown = Object.entries(figures).map(([figure, value]) => `${figure} ${number(value)}`);
  console.error(`${name.padEnd(10)} ${shown.join("  ")}`);
}

/**
 * Two sides' medians of one figure, and the median and range of their ratio in each round. A round's
 * two runs are moments apart, so a machine whose speed drifts moves that ratio least.
 */
export function compare(ourRuns, baselineRuns, figure) {
  const [ours, baseline] = [ourRuns, baselineRuns].map((runs) => medianOf(runs, figure));
  const ratios = ourRuns.map((run, round) => run[figure] / baselineRuns[round][figure]);
  const [lowest, highest] = [Math.min(...ratios), Math.max(...ratios)];
  return { ours, baseline, ratio: median(ratios), lowest, highest };
}

/** The results that --previous adds to a row of rates. CPU time is the steadier on a busy machine. */
export function besidePrevious({ hookwait, previous }) {
  if (!previous) return [];
  return [
    rateResult("The same", compare(hookwait, previous, "rate"), PREVIOUS),
    slowdownResult("The same: CPU time for each", compare(hookwait, previous, "cpuMs"), PREVIOUS),
  ];
}

export const medianOf = (runs, figure) => median(runs.map((run) => run[figure]));

export const highestOf = (runs, figure) => Math.max(...runs.map((run) => run[figure]));
