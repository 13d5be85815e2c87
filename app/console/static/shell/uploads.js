// Uploads that leave nothing behind when they are abandoned.

import { remove, send } from "./api.js";

/**
 * Posts a form that makes an item of `list`, such as "/models". Once the whole file has been sent the service
 * stores it whatever the browser does. So `signal` stops an upload that is under way, and deletes what a finished one made.
 */
export async function upload(route, list, { form, signal }) {
  const item = await (await send("POST", route, { form, signal, transport: abortableUntilSent })).json();
  if (signal?.aborted) await remove(`${list}/${item.id}`);
  signal?.throwIfAborted();
  return item;
}

/** Like `fetch`, but `signal` has no effect once the whole body has been sent. Only XMLHttpRequest can tell when that is. */
function abortableUntilSent(url, { method, headers, body, signal }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => signal?.aborted && loaded < total && request.abort();
    request.onabort = () => reject(signal?.reason ?? new TypeError("The upload was stopped."));
    request.onerror = () => reject(new TypeError("The upload failed."));
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.open(method, url);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    request.send(body);
  });
}
