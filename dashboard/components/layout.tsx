/** The frames that pages are built from. */

import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { parentOf } from "../state/place.ts";
import { go, type Section } from "../state/route.ts";

interface HeadingProps {
  title: string;
  /** The list that this record belongs to. */
  parent?: Section;
  badge?: ComponentChildren;
  detail?: ComponentChildren;
  /** Actions. */
  children?: ComponentChildren;
}

export function Heading({ title, parent, badge, detail, children }: HeadingProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · hookwait`;
  }, [title]);
  return (
    <header class="heading">
      <div>
        {parent && <ParentLink {...parentOf(parent)} />}
        <div class="title">
          <h1>{title}</h1>
          {badge}
        </div>
        {detail && <p class="muted">{detail}</p>}
      </div>
      <div class="actions">{children}</div>
    </header>
  );
}

function ParentLink({ name, href }: { name: string; href: string }): JSX.Element {
  function goBack(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href, { isReturn: true });
  }
  return (
    <a class="parent" href={href} onClick={goBack}>
      {name}
    </a>
  );
}

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="actions">{aside}</div>
      </header>
      {children}
    </section>
  );
}

/** Names and values. A fact whose value is null, false or empty is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export interface Column<Row> {
  name: string;
  cell(row: Row): ComponentChildren;
  /** `number` and `buttons` align right; `wide` takes the spare width and may wrap anywhere. */
  kind?: "number" | "buttons" | "wide";
}

interface TableProps<Row> {
  name: string;
  rows: Row[];
  /** A stable key keeps a row's element, and so the focus in it, across refreshes. */
  rowKey(row: Row, index: number): string;
  columns: Column<Row>[];
}

export function Table<Row>({ name, rows, rowKey, columns }: TableProps<Row>): JSX.Element {
  return (
    <table aria-label={name}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.name} scope="col" class={column.kind}>
              {column.name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={rowKey(row, index)}>
            {columns.map((column) => (
              <td key={column.name} class={column.kind} data-name={column.name}>
                <div>{column.cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
