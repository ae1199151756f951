// Doing things to the cluster. The server both performs an action and words it as a command, so the two agree.

import { call, explain } from './api.js';
import { state, update } from './state.js';

/** @typedef {Record<string, any>} Action As in a lesson file. */

const KEPT_COMMANDS = 500;
/** @type {Map<string, string>} */
const commands = new Map();

/** @param {Action[]} actions */
export async function perform(actions) {
  if (state.busy) return;
  update({ busy: true, version: Infinity });
  try {
    update({ outcomes: await call('actions', { namespace: state.namespace, actions }) });
  } catch (error) {
    update({ outcomes: [{ command: '', output: '', warnings: [], error: explain(error) }] });
  }
  update({ busy: false });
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
      (error) => (error.status === 400 ? learn(`# ${error.message}`) : commands.delete(key)),
    );
  }
  return commands.get(key) ?? '';
}
