/** The rows that time everything at three sizes. The name `wide` stands for them all. */

import { bodies } from "./bodies.mjs";
import { cli } from "./cli.mjs";
import { clients } from "./clients.mjs";
import { dashboard } from "./dashboard.mjs";
import { partitions } from "./partitions.mjs";
import { relays } from "./relays.mjs";
import { routes } from "./routes.mjs";
import { schemes } from "./schemes.mjs";
import { groups, streams } from "./waits.mjs";

export const WIDE_ROWS = {
  routes,
  groups,
  streams,
  relays,
  partitions,
  schemes,
  bodies,
  clients,
  cli,
  dashboard,
};
