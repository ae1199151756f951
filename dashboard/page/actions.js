// Doing things to the cluster. The server both performs an action and words it as a command, so the two agree.

import { call, explain } from './api.js';
import { state, update } from './state.js';

/** @typedef {Record<string, any>} Action As in a lesson file. */

const KEPT_COMMANDS = 500;
/** @type {Map<string, string>} */
const commands = new Map();

/** @type {Set<string>} The requests that have yet to be answered. */
const pending = new Set();
let queue = Promise.resolve();

/** One request at a time, in order. The same again before it has been answered is a slip. @param {Action[]} actions */
export function perform(actions) {
  const request = { namespace: state.namespace, actions };
  const key = JSON.stringify(request);
  if (pending.has(key)) return;
  const queued = pending.size > 0;
  pending.add(key);
  update({ busy: true, version: Infinity });
  queue = queue.then(async () => {
    const outcomes = await call('actions', request)
      .catch((error) => [{ command: '', output: '', warnings: [], error: explain(error) }]);
    pending.delete(key);
    update({ outcomes: queued ? [...state.outcomes, ...outcomes] : outcomes, busy: pending.size > 0 });
  });
}

/**
 * The commands that do the same as these actions. Empty until the server has answered.
 * @param {Action[]} actions
 */
export function commandFor(actions) {
  const request = { namespace: state.namespace, actions };
  const key = JSON.stringify(request);
  if (!commands.has(key) && state.connection === 'live') {
    if (commands.size > KEPT_COMMANDS) commands.clear();
    commands.set(key, '');
    /** @param {string} text */
    const learn = (text) => {
      commands.set(key, text);
      update();
    };
    call('commands', request).then(
      (lines) => learn(lines.join('\n')),
      (error) => (error.status === 400 ? learn(error.message.replace(/^/gm, '# ')) : commands.delete(key)),
    );
  }
  return commands.get(key) ?? '';
}
