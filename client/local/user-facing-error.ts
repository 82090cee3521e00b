/** The error for what a user can mend: their project, arguments or tools. */

/** A failure with advice on what to do next, a line each. */
export class UserFacingError extends Error {
  readonly advice: string[];

  constructor(message: string, ...advice: string[]) {
    super(message);
    this.advice = advice;
  }
}
