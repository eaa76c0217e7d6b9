// Calls to the server. The secret is the link's fragment, which browsers keep out of requests' URLs.

const TIMEOUT_MS = 10000;
const HELD_ELSEWHERE = 409;
const HEADERS = {
  Authorization: `Bearer ${location.hash.slice(1)}`,
  "X-Tab": crypto.getRandomValues(new Uint32Array(2)).join(""),
};

export class Refusal extends Error {}
export class HeldElsewhere extends Refusal {}

addEventListener("hashchange", () => location.reload());

// With `keepalive`, the call outlives the page.
export async function call(name, body = {}, keepalive = false) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), TIMEOUT_MS);
  try {
    const reply = await fetch(`api/${name}`, {
      method: "POST",
      headers: HEADERS,
      body: JSON.stringify(body),
      signal: patience.signal,
      keepalive,
    });
    if (reply.ok) return await reply.json();
    if (reply.status === HELD_ELSEWHERE) throw new HeldElsewhere();
    throw new (reply.status < 500 ? Refusal : Error)(await reply.text());
  } finally {
    clearTimeout(timer);
  }
}
