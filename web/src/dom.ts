// Views describe elements with h(), and patch() changes only what differs. Elements that stay keep their focus,
// selection and scroll. Strings only ever become text nodes and attribute values.

/** A function or an object is set as a property, "--name" as a CSS variable, and the rest as attributes. */
type Props = Record<string, string | number | boolean | object | null | undefined>;

export interface View {
  /** "td.number.faint": a tag and the classes that never change. */
  selector: string;
  props: Props;
  children: Child[];
}

export type Child = View | string | false | null | undefined | Child[];

export function h(selector: string, props: Props = {}, ...children: Child[]): View {
  return { selector, props, children };
}

interface Drawn {
  node: HTMLElement | Text;
  props: Props;
}

const drawnIn = new WeakMap<Element, Map<string, Drawn>>();

/** With these, a name could hide part of itself or turn its neighbours around. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

export function isSelecting(within: Element | null): boolean {
  const selection = getSelection();
  return selection?.type === "Range" && !!within?.contains(selection.anchorNode);
}

function setProp(element: HTMLElement, name: string, value: Props[string]): void {
  const isOff = value == null || (value === false && !name.startsWith("aria-"));
  if (typeof value === "function" || (typeof value === "object" && value)) Reflect.set(element, name, value);
  else if (name.startsWith("--")) element.style.setProperty(name, isOff ? null : String(value));
  else if (isOff) element.removeAttribute(name);
  else element.setAttribute(name, String(value).replace(CONTROLS, "\uFFFD"));
}

function create(selector: string): HTMLElement {
  const [tag = "", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  return element;
}

function draw(child: View | string, former: Drawn | undefined): Drawn {
  if (typeof child === "string") {
    const node = former?.node ?? new Text();
    if (former?.props.text !== child) node.nodeValue = child.replace(CONTROLS, "\uFFFD");
    return { node, props: { text: child } };
  }
  const node = former?.node instanceof HTMLElement ? former.node : create(child.selector);
  // Children first, since a <select> has no value without them.
  if (child.children.length > 0 || drawnIn.has(node)) patch(node, child.children);
  for (const name in { ...former?.props, ...child.props }) {
    if (name !== "key" && child.props[name] !== former?.props[name]) setProp(node, name, child.props[name]);
  }
  return { node, props: child.props };
}

function* flatten(children: Child[]): Generator<View | string> {
  for (const child of children) {
    if (Array.isArray(child)) yield* flatten(child);
    else if (child) yield child;
  }
}

/** A child is the same as a former one if its selector, its `key` and its rank among such siblings are. */
export function patch(parent: Element, children: Child[]): void {
  const former = drawnIn.get(parent);
  const drawn = new Map<string, Drawn>();
  const ranks = new Map<string, number>();
  for (const child of flatten(children)) {
    const kind = typeof child === "string" ? "" : `${child.selector} ${(child.props.key as string | undefined) ?? ""}`;
    const rank = ranks.get(kind) ?? 0;
    ranks.set(kind, rank + 1);
    drawn.set(`${rank} ${kind}`, draw(child, former?.get(`${rank} ${kind}`)));
  }
  drawnIn.set(parent, drawn);
  for (const [id, { node }] of former ?? []) if (!drawn.has(id)) node.remove();

  let next = parent.firstChild;
  for (const { node } of drawn.values()) {
    if (node === next) next = node.nextSibling;
    // Moving a node would drop a selection in it.
    else if (!node.parentNode || !isSelecting(parent)) parent.insertBefore(node, next);
  }
}
