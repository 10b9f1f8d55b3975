// What a reader has chosen on a sheet. The browser keeps it, under the study's name and each item.
// An entry has a `label`, which is null once cleared; the label that the page came with when that
// was chosen, as `over`; and a `comment`.

const MOST_UNDONE = 200;

class Choices {
  /** `onUnkept` is called if the browser will not store them. They then last as long as the page. */
  constructor({ name, firstName }, onUnkept) {
    this.prefix = `reliability:${name}:`;
    // The first format kept bare labels, under a name made from the table itself.
    this.firstPrefix = firstName && `reliability:${firstName}:`;
    this.onUnkept = onUnkept;
    this.entries = new Map();
    this.load();
  }

  load() {
    if (this.unkept) return;
    this.storing(() => {
      this.entries = new Map(this.under(this.prefix).map(([key, text]) => [key, JSON.parse(text)]));
      for (const [key, label] of this.firstPrefix ? this.under(this.firstPrefix) : []) {
        if (key.startsWith("id:") && !this.entries.has(key)) this.set(key, { label, over: null });
      }
    });
  }

  under(prefix) {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
    return names.map((name) => [name.slice(prefix.length), localStorage.getItem(name)]);
  }

  storing(action) {
    try {
      action();
    } catch {
      this.unkept = true;
      this.onUnkept();
    }
  }

  get(key) {
    return this.entries.get(key);
  }

  set(key, value) {
    this.entries.set(key, value);
    this.storing(() => localStorage.setItem(this.prefix + key, JSON.stringify(value)));
  }

  /** An item's label. One that the page came with stands, unless it was revised on sight of it. */
  label(key, given) {
    const { label, over } = this.get(key) ?? {};
    return label !== undefined && (given === null || over === given) ? label : given;
  }

  choose(key, label, given) {
    const { comment, ...before } = this.get(key) ?? {};
    this.set("history", [...(this.get("history") ?? []), [key, before]].slice(-MOST_UNDONE));
    this.set(key, { label, over: given, comment });
  }

  comment(key, comment) {
    this.set(key, { ...this.get(key), comment });
  }

  /** Take back the last choice, and give its item's key. */
  undo() {
    const history = this.get("history") ?? [];
    if (!history.length) return undefined;
    const [key, before] = history.at(-1);
    this.set("history", history.slice(0, -1));
    this.set(key, { ...before, comment: this.get(key)?.comment });
    return key;
  }

  /** Each entry stays as an empty one, so that none is taken from the first format again. */
  clear() {
    for (const key of this.entries.keys()) if (key.startsWith("id:")) this.set(key, {});
    this.set("history", []);
  }
}
