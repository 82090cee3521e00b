import { DBOS } from "@dbos-inc/dbos-sdk";
import { listen } from "hookwait/dbos";
import "./checkout.ts";

DBOS.setConfig({ name: "shop", systemDatabaseUrl: process.env.DBOS_SYSTEM_DATABASE_URL });
await DBOS.launch();

// It outlasts any outage, and rejects only if hookwait refuses its key.
export const listening = listen("shop");
