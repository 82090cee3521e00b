/** Making and revoking keys. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { keys } from "../../client/core/keys.ts";
import type { Key, KeyRequest } from "../../client/core/wire.ts";
import { type Option, Select, TextField } from "../components/fields.tsx";
import { formatList, label } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { givenOf, textOf } from "../state/form.ts";
import { api } from "../state/session.ts";
import { reveal } from "./reveal.tsx";

type Role = KeyRequest["role"];

const ROLES: Record<Role, string> = {
  read: "Opens this dashboard and sees events, but changes nothing.",
  run: "For your code: creates, reads and cancels waiters, and no more.",
  listen: "Takes one relay's callbacks, and no more.",
};
const ROLE_OPTIONS = Object.keys(ROLES).map((role): Option => [role, label(role)]);
const REACHES: Option[] = [
  ["all", "Every endpoint"],
  ["tenant", "One tenant's endpoints"],
  ["endpoints", "The endpoints that I name"],
];

export function roleOf({ role, relay }: Key): string {
  return relay ? `${label(role)}: ${relay}` : label(role);
}

export function reachOf({ tenantId, endpoints }: Key): string {
  if (tenantId !== null) return `Tenant ${tenantId}`;
  return endpoints ? formatList(endpoints) : "Every endpoint";
}

export function createKey(): Prompt {
  return {
    title: "New key",
    body: <KeyFields />,
    action: {
      label: "Create key",
      async run(fields) {
        const endpoints = textOf(fields, "endpoints")
          ?.split(/[\s,]+/)
          .filter(Boolean);
        const { key, name } = await keys(() => api).create({
          name: textOf(fields, "name") ?? "",
          role: fields.get("role") as Role,
          ...givenOf(fields, "relay", "tenantId"),
          ...(endpoints && { endpoints }),
        });
        return reveal("key", key, `The key “${name}” works from now on.`);
      },
    },
  };
}

function KeyFields(): JSX.Element {
  const [role, setRole] = useState<Role>("read");
  const [reach, setReach] = useState("all");
  return (
    <>
      <TextField label="Name" name="name" placeholder="Who or what will hold it" required />
      <Select
        label="May"
        name="role"
        options={ROLE_OPTIONS}
        hint={ROLES[role]}
        onChoice={(choice) => setRole(choice as Role)}
      />
      {role === "listen" && <TextField label="Relay" name="relay" required />}
      <Select label="Reaches" options={REACHES} onChoice={setReach} />
      {reach === "tenant" && <TextField label="Tenant" name="tenantId" required />}
      {reach === "endpoints" && (
        <TextField label="Endpoints" name="endpoints" placeholder="stripe, github" required />
      )}
    </>
  );
}

export function revokeKey({ id, name }: Key): Prompt {
  return {
    title: `Revoke “${name}”?`,
    body: <p>Whoever holds this key is locked out within 10 seconds. This cannot be undone.</p>,
    action: {
      label: "Revoke key",
      destructive: true,
      async run() {
        await keys(() => api).delete(id);
        return `The key “${name}” is revoked.`;
      },
    },
  };
}
