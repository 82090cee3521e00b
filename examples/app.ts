/** Stands for the rest of your application. Each function is one POST to `APP_URL`. */

export function sendMail(to: string, text: string): Promise<void> {
  return post("/mail", { to, text });
}

/** Keeps a batch's waiters, for the page that shows their progress. */
export function saveBatch(batchId: string, waiterIds: string[]): Promise<void> {
  return post("/batches", { batchId, waiterIds });
}

export function deploy(repository: string, sha: string): Promise<void> {
  return post("/deploys", { repository, sha });
}

async function post(path: string, body: object): Promise<void> {
  const response = await fetch(`${process.env.APP_URL}${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`POST ${path} answered ${response.status}`);
}
