import { webhooks } from "hookwait";

export const approvals = webhooks.endpoint.define({ id: "approvals", source: webhooks.approval() });
