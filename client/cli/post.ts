/** A POST by Node's own client, which takes much less CPU time than `fetch`. */

import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Post } from "../core/forward.ts";

/** Node's default agents keep connections alive, and follow no redirect. */
export const postFromNode: Post = (url, { headers, body }, signal) =>
  new Promise((resolve, reject) => {
    const request = url.protocol === "https:" ? httpsRequest : httpRequest;
    request(url, { method: "POST", headers, signal }, (response) => {
      const answer = {
        status: response.statusCode as number,
        retryAfter: response.headers["retry-after"],
        location: response.headers.location,
      };
      // Reading the body frees the connection. One that has not all come with the head may never end.
      response.resume();
      setImmediate(() => response.complete || response.destroy());
      resolve(answer);
    })
      .on("error", reject)
      .end(body);
  });
