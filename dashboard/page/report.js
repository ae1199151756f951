// Reading a report of `skiff explore --json`. An error's message goes on from the file's name.

/** @typedef {{path: string, before: string, after: string}} FieldChange */
/**
 * @typedef {{by: string, verb: string, object: string, count: number, subresource?: string, type?: string,
 *   changes?: FieldChange[], planned?: boolean, varies?: string}} RunWrite
 */
/**
 * @typedef {{plan: string, fault: string, finding: string, message: string, replay?: string,
 *   writes?: {disturbed: RunWrite[], undisturbed: RunWrite[]}}} Finding
 */
/**
 * @typedef {{plans: number, findings: Finding[], seconds?: number, notReached?: number,
 *   unconfirmed?: string[]}} Report
 */

const MAX_BYTES = 64 * 2 ** 20;
const REMEDY = 'Open the file that skiff explore writes with --json.';

/** A shape is a `typeof`, a list of one shape, or an object of shapes whose optional keys end in "?". */
const WRITES = [{
  by: 'string', verb: 'string', object: 'string', count: 'number', 'subresource?': 'string', 'type?': 'string',
  'changes?': [{ path: 'string', before: 'string', after: 'string' }],
}];
const REPORT = {
  plans: 'number', 'seconds?': 'number', 'notReached?': 'number', 'unconfirmed?': ['string'],
  findings: [{
    plan: 'string', fault: 'string', finding: 'string', message: 'string', 'replay?': 'string',
    'writes?': { disturbed: WRITES, undisturbed: WRITES },
  }],
};

/** @type {[RegExp, string][]} What people take for a report, by how it begins. */
const LOOKALIKES = [
  [/^$/, 'is empty. The report is written only once the exploration has ended.'],
  [/<testsuite/, `is a JUnit report, which has no writes. ${REMEDY}`],
  [/^\S+ after \S+\s+Fault:|^No finding/m, `is the text that skiff explore prints. ${REMEDY}`],
  [/^(<|\{\\rtf)/, 'is a web page or a formatted document. Save the report as plain text.'],
  [/\0/, 'is not text, or is UTF-16 without a byte-order mark. If it is an archive, unpack it first.'],
];

/** @param {unknown} value */
const kindOf = (value) => (Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value);

/** @param {any} value @param {any} shape @param {string} path */
function checkShape(value, shape, path) {
  const wanted = typeof shape === 'string' ? shape : kindOf(shape);
  if (kindOf(value) !== wanted) {
    const fault = value === undefined ? 'is missing' : `must be ${wanted === 'object' ? 'an' : 'a'} ${wanted}`;
    throw new Error(`is JSON, but no report: ${path || 'the whole of it'} ${fault}. ${REMEDY}`);
  }
  if (wanted === 'list') for (const [place, item] of value.entries()) checkShape(item, shape[0], `${path}[${place}]`);
  if (wanted !== 'object') return;
  for (const [key, part] of Object.entries(shape)) {
    const name = key.replace('?', '');
    if (name === key || name in value) checkShape(value[name], part, path ? `${path}.${name}` : name);
  }
}

/** @param {unknown} json @returns {Report} */
export function asReport(json) {
  checkShape(json, REPORT, '');
  return /** @type {Report} */ (json);
}

/** @param {string} text */
export function parseReport(text) {
  const trimmed = text.trim();
  let json;
  try {
    json = JSON.parse(trimmed);
  } catch (error) {
    const [, known] = LOOKALIKES.find(([pattern]) => pattern.test(trimmed)) ?? [];
    const fault = trimmed.startsWith('{') ? 'is cut short or damaged' : 'is not JSON';
    throw new Error(known ?? `${fault}: ${/** @type {Error} */ (error).message}`, { cause: error });
  }
  return asReport(json);
}

/** FileReader honours a byte-order mark, as `file.text()` does not. @param {File} file @returns {Promise<string>} */
export function readText(file) {
  return new Promise((resolve, reject) => {
    if (file.size > MAX_BYTES) throw new Error('is larger than 64 MiB, which is more than the page opens.');
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error('cannot be read. It may be a folder.'));
    reader.readAsText(file);
  });
}
