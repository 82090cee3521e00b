/** An endpoint's last 24 hours, as stacked bars. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Counts, EndpointStats } from "../../client/core/wire.ts";
import { formatCount, formatHour, label, plural } from "../format.ts";
import { Table } from "./layout.tsx";

type Hours = EndpointStats["hours"];

const OUTCOMES = ["routed", "unmatched", "filtered", "duplicate", "refused"] as const;
type Outcome = (typeof OUTCOMES)[number];

/** The drawing is one unit wide per hour and this tall, then stretched to fit. */
const HEIGHT = 100;
/** One refusal among thousands of deliveries must still be seen. */
const MIN_SEGMENT = 2;
const HOURS_PER_LABEL = 6;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function countOf(counts: Counts, outcome: Outcome): number {
  return outcome === "refused" ? sum(Object.values(counts.refused)) : counts[outcome];
}

function totalOf(counts: Counts): number {
  return sum(OUTCOMES.map((outcome) => countOf(counts, outcome)));
}

function countOver(hours: Hours, outcome: Outcome): number {
  return sum(hours.map((hour) => countOf(hour, outcome)));
}

export function Sparkline({ hours }: { hours: Hours }): JSX.Element {
  return (
    <span class="sparkline">
      <Bars hours={hours} peak={Math.max(...hours.map(totalOf))} />
      {formatCount(sum(hours.map(totalOf)))}
    </span>
  );
}

export function Chart({ hours }: { hours: Hours }): JSX.Element {
  const [pointedAt, setPointedAt] = useState<string | undefined>(undefined);
  const peak = Math.max(...hours.map(totalOf));
  if (peak === 0) return <p class="note">No request has arrived in the last 24 hours.</p>;
  const counted = pointedAt ? hours.filter(({ hour }) => hour === pointedAt) : hours;
  return (
    <div class="chart">
      <ul class="legend">
        {OUTCOMES.map((outcome) => (
          <li key={outcome} class={outcome}>
            {label(outcome)} <strong>{formatCount(countOver(counted, outcome))}</strong>
          </li>
        ))}
      </ul>
      <p class="scale">
        {pointedAt
          ? `The hour from ${formatHour(pointedAt)}`
          : `Busiest hour: ${plural(peak, "request")}`}
      </p>
      <Bars hours={hours} peak={peak} onPoint={setPointedAt} />
      <div class="axis" aria-hidden="true">
        {hours
          .filter((_, index) => index % HOURS_PER_LABEL === 0)
          .map(({ hour }) => (
            <span key={hour}>{formatHour(hour)}</span>
          ))}
      </div>
      <HourTable hours={hours} />
    </div>
  );
}

function HourTable({ hours }: { hours: Hours }): JSX.Element {
  return (
    <details>
      <summary>Show as a table</summary>
      <Table<Hours[number]>
        name="Requests by hour"
        rows={hours.filter((hour) => totalOf(hour) > 0)}
        rowKey={({ hour }) => hour}
        columns={[
          { name: "Hour", cell: ({ hour }) => formatHour(hour) },
          ...OUTCOMES.map((outcome) => ({
            name: label(outcome),
            kind: "number" as const,
            cell: (counts: Counts) => formatCount(countOf(counts, outcome)),
          })),
        ]}
      />
    </details>
  );
}

interface BarsProps {
  hours: Hours;
  peak: number;
  onPoint?(hour: string | undefined): void;
}

function Bars({ hours, peak, onPoint }: BarsProps): JSX.Element {
  const summary = OUTCOMES.map((outcome) => `${countOver(hours, outcome)} ${outcome}`).join(", ");
  return (
    <svg
      class="bars"
      viewBox={`0 0 ${hours.length} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`Last 24 hours: ${summary}`}
      onPointerLeave={() => onPoint?.(undefined)}
    >
      {hours.map((hour, index) => (
        <g key={hour.hour} onPointerEnter={() => onPoint?.(hour.hour)}>
          <rect class="slot" x={index + 0.1} width={0.8} height={HEIGHT} />
          {segments(hour, peak).map(({ outcome, y, height }) => (
            <rect key={outcome} class={outcome} x={index + 0.1} width={0.8} y={y} height={height} />
          ))}
        </g>
      ))}
    </svg>
  );
}

function segments(counts: Counts, peak: number): { outcome: Outcome; y: number; height: number }[] {
  const room = HEIGHT - OUTCOMES.length * MIN_SEGMENT;
  let y = HEIGHT;
  return OUTCOMES.filter((outcome) => countOf(counts, outcome) > 0).map((outcome) => {
    const height = Math.max((countOf(counts, outcome) / peak) * room, MIN_SEGMENT);
    y -= height;
    return { outcome, y, height };
  });
}
