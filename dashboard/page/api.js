// Calls to the server that served this page.

const token = new URLSearchParams(location.search).get('token') ?? '';

export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {object} [body] With one, the request is a POST.
 * @returns {Promise<any>}
 */
export async function call(path, body) {
  const reply = await fetch(`api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
  });
  if (!reply.ok) throw new Refusal(await reply.text(), reply.status);
  return reply.json();
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : 'The dashboard’s server does not answer.';
}
