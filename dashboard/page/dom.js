// A description of the page, and the code that makes the document match it. Strings only ever become text nodes
// and attribute values, so nothing that the cluster says can become markup.

/** @typedef {Record<string, any>} Props Attributes; `on…` for listeners, `vars` for CSS variables, and `key`. */
/** @typedef {{tag: string, props: Props, children: View[], node?: Element | Text, text?: string}} View */
/** @typedef {View | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */

const SVG = 'http://www.w3.org/2000/svg';
const LIVE_PROPERTIES = new Set(['value', 'checked']);

/**
 * @param {string} selector A tag with its classes, such as "button.primary".
 * @param {Props} props
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  if (props.class) classes.push(props.class);
  return { tag, props: { ...props, class: classes.join(' ') || undefined }, children: views(children) };
}

/** @param {Child[]} children @returns {View[]} */
function views(children) {
  // What is absent keeps its place, so that its neighbours keep their elements and their focus.
  return children.flat(2).map((child) => {
    if (child && typeof child === 'object') return child;
    return { tag: '', props: {}, children: [], text: child || child === 0 ? String(child) : '' };
  });
}

/** @param {Element} root @returns {(...children: Child[]) => void} */
export function mount(root) {
  /** @type {View[]} */
  let shown = [];
  return (...children) => {
    const wanted = views(children);
    patchChildren(root, shown, wanted);
    shown = wanted;
  };
}

/** @param {Element} parent @param {View[]} shown @param {View[]} wanted */
function patchChildren(parent, shown, wanted) {
  /** @param {View} view @param {number} place */
  const identity = (view, place) => `${view.tag} ${view.props.key ?? `@${place}`}`;
  const spare = new Map(shown.map((view, place) => [identity(view, place), view]));
  const matches = wanted.map((view, place) => {
    const match = spare.get(identity(view, place));
    spare.delete(identity(view, place));
    return match;
  });
  for (const view of spare.values()) view.node?.remove();

  let next = parent.firstChild;
  wanted.forEach((view, place) => {
    const node = patch(parent, matches[place], view);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}

/** @param {Element} parent @param {View | undefined} shown @param {View} wanted */
function patch(parent, shown, wanted) {
  if (!wanted.tag) {
    wanted.node = shown?.node ?? document.createTextNode('');
    if (shown?.text !== wanted.text) wanted.node.textContent = wanted.text ?? '';
    return wanted.node;
  }
  const drawn = wanted.tag === 'svg' || parent.namespaceURI === SVG;
  const element = /** @type {HTMLElement} */ (
    shown?.node ?? (drawn ? document.createElementNS(SVG, wanted.tag) : document.createElement(wanted.tag))
  );
  patchChildren(element, shown?.children ?? [], wanted.children);
  const before = shown?.props ?? {};
  for (const name of Object.keys({ ...before, ...wanted.props })) {
    if (before[name] !== wanted.props[name]) setProp(element, name, wanted.props[name]);
  }
  wanted.node = element;
  return element;
}

/** @param {HTMLElement} element @param {string} name @param {any} value */
function setProp(element, name, value) {
  if (name === 'key') return;
  if (name === 'vars') {
    for (const [variable, setting] of Object.entries(value ?? {})) element.style.setProperty(`--${variable}`, setting);
  } else if (name.startsWith('on') || LIVE_PROPERTIES.has(name)) {
    Reflect.set(element, name, value ?? null);
  } else if (value === undefined || (value === false && !name.startsWith('aria-'))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}
