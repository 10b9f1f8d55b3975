// The controls by which one label is given: buttons, tags to tick, or a score to type.
// Each has a `node` and a `hint`, can `show` a label, and says whether a key that is `press`ed was its own.
// One that is `edited` holds an answer that is yet to be kept.

/** Each label's key. A label that is a digit is its own key, and no number stands for another. */
function keysFor(labels) {
  const numeric = labels.some((label) => Number.isFinite(Number(label)));
  const letters = [..."abcdefghijklmnopqrstuvwxyz"].filter((key) => !labels.some((l) => folded(l) === key));
  const spare = numeric ? letters : [..."123456789", ...letters];
  return labels.map((label) => (/^[0-9]$/.test(label) ? label : spare.shift()));
}

class LabelButtons {
  hint = "The key on a label's button chooses it and moves on.";

  constructor({ labels }, { words, onChoose }) {
    Object.assign(this, { labels, onChoose, keys: keysFor(labels) });
    this.buttons = labels.map((label, i) => {
      const key = [undefined, label].includes(this.keys[i]) ? [] : element("kbd", {}, this.keys[i]);
      return button([key, words(label)], () => this.pick(label));
    });
    this.node = element("div", { className: "controls choices" }, this.buttons);
  }

  pick(label) {
    this.onChoose(label);
  }

  show(label) {
    this.mark([label]);
  }

  mark(chosen) {
    const pressed = chosen.map(folded);
    this.buttons.forEach((node, i) => node.setAttribute("aria-pressed", pressed.includes(folded(this.labels[i]))));
  }

  press(event) {
    const label = this.labels[this.keys.indexOf(event.key.toLowerCase())];
    // A key that is held down would label items that nobody has read.
    if (label !== undefined && !event.repeat) this.pick(label);
    return label !== undefined;
  }
}

class TagButtons extends LabelButtons {
  hint = "The key on a tag's button ticks it. Enter keeps the ticked tags, or none, and moves on.";

  constructor(answers, box) {
    super(answers, box);
    this.node.append(button([element("kbd", {}, "Enter"), "Keep these"], () => this.keep()));
  }

  pick(tag) {
    this.ticked = this.labels.filter((label) => this.ticked.includes(label) !== (label === tag));
    this.mark(this.ticked);
    this.edited = String(this.ticked) !== this.shown;
  }

  keep() {
    this.onChoose(JSON.stringify(this.ticked));
  }

  show(label) {
    let tags;
    try {
      tags = JSON.parse(label ?? "[]").map(String);
    } catch {
      tags = label.split("|");
    }
    this.ticked = this.labels.filter((known) => tags.some((tag) => folded(tag.trim()) === folded(known)));
    Object.assign(this, { shown: String(this.ticked), edited: false });
    this.mark(this.ticked);
  }

  press(event) {
    // On any other button, Enter is that button's.
    const elsewhere = event.target.matches("button") && !this.node.contains(event.target);
    if (event.key !== "Enter" || elsewhere) return super.press(event);
    if (!event.repeat) this.keep();
    return true;
  }
}

class TypedScore {
  hint = "Enter keeps the score and moves on.";

  constructor(answers, { onChoose }) {
    Object.assign(this, answers, { onChoose });
    this.field = element("input", { type: "text", inputMode: "decimal", "aria-label": "score" });
    this.field.oninput = () => {
      Object.assign(this, { touched: true, edited: this.field.value !== "" });
      this.refuse("");
    };
    this.fault = element("span", { role: "alert" });
    this.node = element("div", { className: "controls choices centred" }, [
      this.field,
      button([element("kbd", {}, "Enter"), "Keep"], () => this.keep()),
      this.range && this.declared ? `from ${this.range[0]} to ${this.range[1]}` : [],
      this.fault,
    ]);
  }

  show(label) {
    this.field.value = label ?? "";
    Object.assign(this, { touched: false, edited: false });
    this.refuse("");
  }

  refuse(why) {
    this.fault.textContent = why;
  }

  /** A scale that nobody declared may be wider than the scores seen, so there it only asks. */
  keep() {
    const typed = this.field.value.trim();
    // 1,234 could be either of two numbers, so only other commas are decimal.
    const text = /,\d{3}$/.test(typed) ? typed : typed.replace(",", ".");
    const value = /^[-+]?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
    const listed = this.labels.find((label) => folded(label) === folded(typed) || Number(label) === value);
    const [low, high] = this.range ?? [-Infinity, Infinity];
    const outside = `${typed} is outside the scale, which runs from ${low} to ${high}.`;
    const asking = `${outside} Press Enter again to keep it.`;
    if (listed !== undefined) this.onChoose(listed);
    else if (this.declared && this.labels.length) this.refuse(`"${typed}" is not on the scale.`);
    else if (Number.isNaN(value)) this.refuse(`"${typed}" is not a number, such as 2.5.`);
    else if ((low <= value && value <= high) || this.fault.textContent === asking) this.onChoose(text);
    else this.refuse(this.declared ? outside : asking);
  }

  press(event) {
    if (event.target !== this.field) return false;
    // One Backspace too many must not undo the item before.
    if (event.key === "Backspace") return this.touched && this.field.value === "";
    if (event.key !== "Enter") return false;
    if (!event.repeat && this.field.value) this.keep();
    return true;
  }
}

const CONTROLS = { buttons: LabelButtons, tags: TagButtons, typed: TypedScore };
