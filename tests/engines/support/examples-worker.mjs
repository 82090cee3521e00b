/** The Worker that holds the Workflows of docs/guides. */

export { DeployGate } from "../../../examples/workflows/deploy-gate.ts";
export { SingleImage } from "../../../examples/workflows/image.ts";
export { ImageBatch } from "../../../examples/workflows/image-batch.ts";
export { Purchase } from "../../../examples/workflows/purchase.ts";
export { default } from "./workflows-worker.mjs";
