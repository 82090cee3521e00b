/**
 * Checks `match` against an event type, and narrows a union of events to those that can resume the
 * waiter. Only the paths that were written are walked: listing every path of Stripe's events would
 * not finish.
 */

/** A value that a path of `match` can be required to have. */
export type Scalar = string | number | bigint | boolean;
/** Paths into an event, and the value that each must have. */
export type Match = Record<string, Scalar>;

type WebhookField = "id" | "source" | "externalRef" | "tenantId" | "deliveryId";

/** No value has this type, so the compiler's complaint quotes the message. */
interface Problem<Message extends string> {
  problem: Message;
}

// Paths

type Member<T, Key extends string> = unknown extends T
  ? unknown
  : T extends readonly (infer Element)[]
    ? Key extends `${number}`
      ? Element
      : never
    : T extends object
      ? Key extends keyof T
        ? T[Key]
        : never
      : never;

type Otherwise<T, Fallback> = [T] extends [never] ? Fallback : T;

/** A string may hold JSON or XML. Beside an object it is more likely that object's id. */
type InsideText<T, Path> = [Extract<T, object>] extends [never]
  ? string extends T
    ? Path extends "length"
      ? never
      : unknown
    : never
  : never;

/** The first key is `Key`, or else `Key` and more of `Rest`, as one key with dots. */
type AfterKey<T, Key extends string, Rest extends string, IntoText> = Otherwise<
  At<Member<T, Key>, Rest, IntoText>,
  Rest extends `${infer Next}.${infer Last}`
    ? AfterKey<T, `${Key}.${Next}`, Last, IntoText>
    : Member<T, `${Key}.${Rest}`>
>;

type At<T, Path extends string, IntoText = false> = [T] extends [never]
  ? never
  :
      | (Path extends `${infer Head}.${infer Rest}`
          ? AfterKey<T, Head, Rest, IntoText>
          : Member<T, Path>)
      | (IntoText extends true ? InsideText<T, Path> : never);

/** What one of `All` events has at a path. Strings are gone into only if none has it otherwise. */
type Read<Event, Path extends string, All = Event> = [At<All, Path>] extends [never]
  ? At<Event, Path, true>
  : At<Event, Path>;

/** `match` compares text, so 42 and "42" are the same value. */
type Text<T> = unknown extends T ? string : `${Extract<T, Scalar>}`;

/** Whether a field of type `Field` could equal a value of type `Value`. */
type CanEqual<Field, Value> = [Text<Field> & Text<Value>] extends [never] ? false : true;

// Checking

type CheckField<Field, Value> = [Field] extends [never]
  ? Problem<"the event has no such field">
  : [Text<Field>] extends [never]
    ? Problem<"the path must lead to a string, number or boolean">
    : CanEqual<Field, Value> extends true
      ? unknown
      : Problem<"the field never has this value">;

type CheckPath<Event, Path, Value> = string extends Path
  ? unknown
  : Path extends `${string}..${string}` | `${string}.`
    ? Problem<"the path has an empty segment">
    : Path extends `event.${infer Rest}`
      ? CheckField<Read<Event, Rest>, Value>
      : Path extends `${"header" | "query"}.${string}` | `webhook.${WebhookField}`
        ? unknown
        : Path extends `webhook.${string}`
          ? Problem<"webhook. has id, source, externalRef, tenantId and deliveryId">
          : Problem<"a path starts with event., header., query. or webhook.">;

/** A union without one of its members. Inferring from overloads picks that one. */
type DropOne<Union> = (Union extends unknown ? (take: () => Union) => void : never) extends (
  take: infer Overloads,
) => void
  ? Exclude<Union, Overloads extends () => infer Last ? Last : never>
  : never;

type CheckCount<Paths> = [DropOne<DropOne<DropOne<DropOne<DropOne<Paths>>>>>] extends [never]
  ? unknown
  : Problem<"match takes at most five paths">;

type PathChecks<Event, M> = { [Path in keyof M]: CheckPath<Event, Path, M[Path]> };

/** `M` is assignable to this only if some event could match it. */
export type CheckedMatch<Event, M> =
  M extends PathChecks<Event, M>
    ? [Matching<Event, M>] extends [never]
      ? Problem<"no one event has all of these">
      : CheckCount<keyof M>
    : PathChecks<Event, M>;

// Narrowing

type Holding<Event, Path extends string, Value, All = Event> = Event extends unknown
  ? CanEqual<Read<Event, Path, All>, Value> extends true
    ? Event
    : never
  : never;

type Matching<Event, M, All = Event> = Event extends unknown
  ? false extends {
      [Path in keyof M]: Path extends `event.${infer Rest}`
        ? CanEqual<Read<Event, Rest, All>, M[Path]>
        : true;
    }[keyof M]
    ? never
    : Event
  : never;

type Space = " " | "\n" | "\r" | "\t";
type Trim<S> = S extends `${Space}${infer Rest}` | `${infer Rest}${Space}` ? Trim<Rest> : S;

/** A quoted string's content. Any other operand could equal anything, as far as types know. */
type Operand<S> = Trim<S> extends `'${infer Content}'` ? Content : string;
type Operands<S, Found = never> = S extends `${infer Head},${infer Rest}`
  ? Operands<Rest, Found | Operand<Head>>
  : Found | Operand<S>;

type Narrow<Event, Path, Value> = string extends Value
  ? Event
  : Trim<Path> extends `${string}${Space}${string}`
    ? Event
    : Holding<Event, Trim<Path> & string, Value>;

type PassingClause<Event, Clause> = Clause extends `event.${infer Path}==${infer Value}`
  ? Narrow<Event, Path, Operand<Value>>
  : Clause extends `event.${infer Path} in [${infer List}]`
    ? Narrow<Event, Path, Operands<List>>
    : Event;

/** Follows `==` and `in` through `&&` and `||`. Groups and escapes are beyond it. */
type Passing<Event, Filter> = Filter extends `${string}${"(" | "\\"}${string}`
  ? Event
  : Filter extends `${infer Left}||${infer Right}`
    ? Passing<Event, Left> | Passing<Event, Right>
    : Filter extends `${infer Left}&&${infer Right}`
      ? Passing<Passing<Event, Left>, Right>
      : PassingClause<Event, Trim<Filter>>;

/** The events that can resume a waiter with this match and filter. */
export type Narrowed<Event, M, Filter> = Otherwise<Passing<Matching<Event, M>, Filter>, Event>;
