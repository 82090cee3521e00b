import { on, once } from "node:events";

/**
 * What the Worker's isolate holds once its garbage is collected, in bytes, from V8's inspector:
 * `wasm` has the size of each WebAssembly memory, `heap` is the JavaScript heap, and `buffers` is
 * every other array buffer.
 */
export async function memoryOf(inspectorPort) {
  const socket = new WebSocket(`ws://127.0.0.1:${inspectorPort}/hookwait`);
  await once(socket, "open");
  let lastId = 0;
  async function ask(method, params, isAnswer = (message) => message.id === lastId) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    for await (const [{ data }] of on(socket, "message")) {
      if (isAnswer(JSON.parse(data))) return JSON.parse(data);
    }
  }
  const created = await ask("Runtime.enable", {}, (message) => message.params?.context);

  /** Looking for instances collects garbage first. */
  async function sizesOf(className, size) {
    const prototype = await ask("Runtime.evaluate", {
      expression: `${className}.prototype`,
      contextId: created.params.context.id,
    });
    const found = await ask("Runtime.queryObjects", {
      prototypeObjectId: prototype.result.result.objectId,
    });
    const { objectId } = found.result.objects;
    const sizes = await ask("Runtime.callFunctionOn", {
      objectId,
      functionDeclaration: `function () { return this.map((it) => it.${size}); }`,
      returnByValue: true,
    });
    await ask("Runtime.releaseObject", { objectId });
    return sizes.result.result.value;
  }
  const sum = (sizes) => sizes.reduce((total, size) => total + size, 0);
  const wasm = await sizesOf("WebAssembly.Memory", "buffer.byteLength");
  const buffers = sum(await sizesOf("ArrayBuffer", "byteLength")) - sum(wasm);
  const heap = (await ask("Runtime.getHeapUsage", {})).result.usedSize;
  socket.close();
  await once(socket, "close");
  return { wasm, heap, buffers };
}
