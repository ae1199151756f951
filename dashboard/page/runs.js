// Lays the writes of a disturbed run beside those of an undisturbed one, and finds where the two part.

/** @import {FieldChange, RunWrite} from './report.js' */
/**
 * @typedef {{disturbed?: RunWrite, undisturbed?: RunWrite, differs: boolean}} Pair One write, in the runs that have
 *   it. It does not count as differing if undisturbed runs differ in the same way, or if it precedes the fault.
 */

/** A report has only so many writes of each run. */
export const KEPT_WRITES = 500;

/** Two runs interleave their writers differently, so a write is known by this and not by its place. */
const identity = (/** @type {RunWrite} */ { by, verb, object, subresource, count }) =>
  JSON.stringify([by, verb, object, subresource, count]);

/** @param {RunWrite} write @param {RunWrite} other @returns {FieldChange[]} Those that the other lacks. */
export function changesOnlyIn({ changes = [] }, other) {
  const others = new Set(other.changes?.map(({ path, after }) => JSON.stringify([path, after])));
  return changes.filter(({ path, after }) => !others.has(JSON.stringify([path, after])));
}

/** @param {RunWrite} one @param {RunWrite} other */
function writeDifferently(one, other) {
  if (one.type !== other.type) return true;
  return !other.varies && changesOnlyIn(one, other).length + changesOnlyIn(other, one).length > 0;
}

/**
 * In the disturbed run's order. A write that it lacks comes after the one that it followed.
 * @param {{disturbed: RunWrite[], undisturbed: RunWrite[]}} runs @returns {Pair[]}
 */
export function pairWrites({ disturbed, undisturbed }) {
  /** @param {RunWrite} write @param {RunWrite[]} run */
  const isMissed = (write, run) => write.varies !== 'presence' && run.length < KEPT_WRITES;
  const made = new Set(disturbed.map(identity));
  /** @type {Map<string, {twin: RunWrite, lacking: Pair[]}>} */
  const shared = new Map();
  /** @type {Pair[]} */
  const pairs = [];
  let lacking = pairs;
  for (const write of undisturbed) {
    if (made.has(identity(write))) shared.set(identity(write), { twin: write, lacking: (lacking = []) });
    else lacking.push({ undisturbed: write, differs: isMissed(write, disturbed) });
  }
  for (const write of disturbed) {
    const match = shared.get(identity(write));
    const differs = match ? writeDifferently(write, match.twin) : isMissed(write, undisturbed);
    pairs.push({ disturbed: write, undisturbed: match?.twin, differs }, ...(match?.lacking ?? []));
  }
  for (const pair of pairs.slice(0, Math.max(0, pairs.findIndex(isPlanned)))) pair.differs = false;
  return pairs;
}

/** @param {Pair} pair */
export const writeOf = (pair) => /** @type {RunWrite} */ (pair.disturbed ?? pair.undisturbed);

/** @param {Pair} pair */
export const isPlanned = (pair) => Boolean(writeOf(pair).planned);

/** The cluster's own controllers only follow what the others write, so theirs count last. @param {Pair[]} pairs */
export function firstDifference(pairs) {
  const differing = pairs.filter((pair) => pair.differs);
  return differing.find((pair) => writeOf(pair).by !== 'cluster') ?? differing.at(0);
}
