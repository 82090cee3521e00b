/** The error for a mistake in the user's project, arguments or tools. */

/** A failure with advice on what to do next, a line each. */
export class CliError extends Error {
  readonly advice: string[];

  constructor(message: string, ...advice: string[]) {
    super(message);
    this.advice = advice;
  }
}
