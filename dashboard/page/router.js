// Addresses, such as #/cluster/default?by=node. They lie in the fragment, so the server never sees one, and the token
// in the query stays as it is. Whatever should survive a reload and the Back button is read from `route`, and changed
// only with `go`, `amend` or a link to an `address`.

/** @typedef {Record<string, string | number | undefined>} Query What is undefined or empty is left out. */

/** Where the page is: for #/lab/retry/client?beside=resize, the view "lab" and the path ["retry", "client"]. */
export const route = {
  view: '',
  /** @type {string[]} */
  path: [],
  /** @type {Record<string, string | undefined>} */
  query: {},
};

let arrived = () => {};

/** For an `href`. @param {string[]} parts The view, then its path. @param {Query} query */
export function address(parts, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return `#/${parts.filter(Boolean).map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

/**
 * `route` has changed by the time this returns.
 * @param {string[]} parts The view, then its path.
 * @param {Query} query
 * @param {{replace?: boolean}} options With `replace`, Back skips the address that is left.
 */
export function go(parts, query = {}, { replace = false } = {}) {
  const wanted = address(parts, query);
  if (wanted === address([route.view, ...route.path], route.query)) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', wanted);
  read();
}

/** Changes some of the query, and keeps the rest. @param {Query} changes @param {{replace?: boolean}} [options] */
export function amend(changes, options) {
  go([route.view, ...route.path], { ...route.query, ...changes }, options);
}

/** @param {() => void} listener Called now, and whenever `route` has changed. */
export function followAddress(listener) {
  arrived = listener;
  addEventListener('hashchange', read);
  read();
}

function read() {
  const [, path, search] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  [route.view = '', ...route.path] = path.split('/').filter(Boolean).map(decode);
  route.query = Object.fromEntries(new URLSearchParams(search));
  arrived();
}

/** A mistyped escape stays as it was typed, and so names nothing. @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
