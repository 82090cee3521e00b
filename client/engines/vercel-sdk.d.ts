/** What vercel.ts uses of the package `workflow`, which is too large for every build to install. */
declare module "workflow" {
  export function createWebhook(): PromiseLike<Request> & { url: string };
  export function getWorkflowMetadata(): { workflowRunId: string };
  export function sleep(ms: number): Promise<void>;
}
