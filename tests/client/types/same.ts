/** Fails to compile unless a value has exactly the expected type. */

type Same<A, B> = [A, B] extends [B, A] ? (0 extends 1 & A ? false : true) : false;
export declare function same<Expected>(): <Actual>(
  value: Actual,
  ...proof: Same<Actual, Expected> extends true ? [] : [never]
) => void;
