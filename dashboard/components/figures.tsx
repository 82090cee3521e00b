/** The large numbers at the top of the overview and of an endpoint's page. */

import type { ComponentChildren, JSX } from "preact";
import { formatCount } from "../format.ts";
import { listHref, type Query } from "../state/route.ts";

interface FigureProps {
  name: string;
  value: string;
  /** The list of what it counts. */
  href?: string;
  isAlarming?: boolean;
  children?: ComponentChildren;
}

export function Figure({ name, value, href, isAlarming, children }: FigureProps): JSX.Element {
  const Tag = href ? "a" : "div";
  return (
    <Tag class={isAlarming ? "card alarming" : "card"} {...(href && { href })}>
      <span>{name}</span> <strong>{value}</strong> <small>{children}</small>
    </Tag>
  );
}

interface BacklogProps {
  /** The endpoint or tenant that was counted. */
  scope: Query;
  waiting: number;
  pending: number;
  failed: number;
  /** A remark on the pending callbacks. */
  children?: ComponentChildren;
}

/** Live waiters, and callbacks that have not been accepted. */
export function Backlog({ scope, waiting, pending, failed, children }: BacklogProps): JSX.Element {
  const href = (section: string, status: string): string => listHref(section, { ...scope, status });
  return (
    <>
      <Figure name="Waiting" value={formatCount(waiting)} href={href("waiters", "waiting")} />
      <Figure
        name="Pending callbacks"
        value={formatCount(pending)}
        href={href("callbacks", "pending")}
      >
        {children}
      </Figure>
      <Figure
        name="Failed callbacks"
        value={formatCount(failed)}
        href={href("callbacks", "failed")}
        isAlarming={failed > 0}
      />
    </>
  );
}
