/** A result is `{work, measured, target?, isMet?}`. One with no `isMet` is only reported. */

/** The baseline that --previous adds. */
export const PREVIOUS = "the previous build";

/** Three significant digits, but every digit of a whole part. */
export function number(value) {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", digits);
}

export function table(results) {
  const verdict = (isMet) => (isMet === undefined ? "" : isMet ? "met" : "**missed**");
  return [
    ["Work", "Measured", "Target", "Verdict"],
    ["---", "---", "---", "---"],
    ...results.map(({ work, measured, target = "", isMet }) => [
      work,
      measured,
      target,
      verdict(isMet),
    ]),
  ]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** `comparison` is from `compare`. `against` names its baseline. */
export function rateResult(work, comparison, against, atLeast) {
  const { ours, baseline, ratio } = comparison;
  return {
    work,
    measured: `${ratioText(comparison)} of ${against}: ${number(ours)} against ${number(baseline)} a second`,
    ...(atLeast && { target: `at least ${atLeast.toFixed(2)}`, isMet: ratio >= atLeast }),
  };
}

/** The same for a comparison of times. */
export function slowdownResult(work, comparison, against, atMost) {
  const { ours, baseline, ratio } = comparison;
  return {
    work,
    measured: `${ratioText(comparison)} times ${against}: ${number(ours)} against ${number(baseline)} ms`,
    ...(atMost && { target: `at most ${atMost}`, isMet: ratio <= atMost }),
  };
}

function ratioText({ ratio, lowest, highest }) {
  return `**${ratio.toFixed(2)}** (${lowest.toFixed(2)} to ${highest.toFixed(2)})`;
}

export const duration = (ms) => (ms < 1000 ? `${number(ms)} ms` : `${number(ms / 1000)} s`);

export function timeResult(work, ms, atMostSeconds) {
  return {
    work,
    measured: `**${duration(ms)}**`,
    target: `at most ${duration(atMostSeconds * 1000)}`,
    isMet: ms <= atMostSeconds * 1000,
  };
}
