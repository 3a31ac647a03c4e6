// The viewer's choices live in the address, so that a reload, a bookmark or a wall display keeps them.

const choices = new URLSearchParams(location.search);

/** Sends "change" after each choice. */
export const settings = new EventTarget();

export function setting(name: string): string {
  return choices.get(name) ?? "";
}

/** An empty value is the default. */
export function choose(name: string, value: string): void {
  if (value) choices.set(name, value);
  else choices.delete(name);
  settings.dispatchEvent(new Event("change"));
  history.replaceState(null, "", Object.assign(new URL(document.URL), { search: choices.toString() }));
}

export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function theme(): "light" | "dark" {
  const chosen = setting("theme");
  if (chosen === "light" || chosen === "dark") return chosen;
  return systemIsDark.matches ? "dark" : "light";
}
