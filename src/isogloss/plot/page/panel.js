// The side panel: the overview, or one word's details.

const MOST_CHIPS = 40;
const MOST_PAIRS = 6;
const decimal = (thousandths) => (thousandths / 1000).toFixed(3);

/** [word, score] pairs, from a list in which they alternate. */
const scored = (flat = []) => Array.from({ length: flat.length / 2 }, (_, at) => flat.slice(2 * at, 2 * at + 2));

class Panel {
  tab = "Topics";
  group = null;
  overviewScroll = 0;

  /** `choose` is called with a word to go to it, and with -1 for the overview. */
  constructor(root, map, choose) {
    Object.assign(this, { root, map, choose, data: map.data });
  }

  onMap = (word) => word < this.data.x.length;

  showOverview() {
    const { data } = this;
    this.map.show({ group: this.group });
    const body = this.tab === "Associations" ? this.associations() : this.groups();
    this.root.replaceChildren(...(data.document ? [this.tabs()] : this.invitation()), ...body, ...this.help());
    this.root.scrollTop = this.overviewScroll;
    this.root.onscroll = () => (this.overviewScroll = this.root.scrollTop);
  }

  /** Returns the word's companions on the map. */
  showWord(word) {
    const { data } = this;
    const [nearest, translations] = [scored(data.nearest[word]), scored(data.translations?.[word])];
    const pairs = data.document?.pairs.filter((pair) => pair[0] === word || pair[1] === word) ?? [];
    const linked = (found) => found.map(([other]) => other).filter(this.onMap);
    const links = [
      ...linked(translations).map((other) => [word, other, true]),
      ...linked(nearest).map((other) => [word, other, false]),
    ];
    const marked = links.map((link) => link[1]);
    this.map.show({ word, marked, links });

    const look = this.map.lookOf(word);
    const count = data.document?.counts[word];
    const facts = [look.name, count && `${count.toLocaleString("en")} ${count > 1 ? "times" : "time"}`].filter(Boolean);
    const close = { ariaLabel: "Back to the overview", title: "Back to the overview (Esc)" };
    const absent = [...nearest, ...translations].some(([other]) => !this.onMap(other));
    const parts = [
      element(
        "div.heading",
        {},
        element("h2", { dir: "auto", tabIndex: -1 }, data.words[word]),
        element("button.close", { ...close, onclick: () => this.choose(-1) }, "×"),
      ),
      element("p.belongs", {}, swatch(look), element("bdi", {}, facts.join(" · "))),
      pairs.length && [
        this.subheading("In the document", data.document.score),
        this.pairList(pairs.slice(0, MOST_PAIRS)),
      ],
      translations.length && this.ranking("translations", "Translations", "score", translations),
      this.ranking("nearest", "Nearest words", "cosine", nearest),
      absent && element("p.note", {}, "Grey words are in the vocabulary, but not on this map."),
    ];
    this.root.onscroll = null;
    this.root.replaceChildren(...parts.flat().filter(Boolean));
    this.root.scrollTop = 0;
    return marked;
  }

  subheading(title, unit) {
    return element("h3", {}, title, element("small", {}, unit));
  }

  /** What makes a button lead to a word, and point it out on the way. */
  leadingTo(word) {
    const [point, leave] = [() => this.map.hover(word), () => this.map.hover(-1)];
    return {
      onclick: () => this.choose(word),
      onpointerenter: point,
      onpointerleave: leave,
      onfocus: point,
      onblur: leave,
    };
  }

  ranking(id, title, unit, found) {
    const rows = found.map(([word, score]) => {
      const fill = element("span");
      fill.style.width = `${clamp(score / 10, 0, 100)}%`;
      const cells = [
        swatch(this.onMap(word) && this.map.lookOf(word)),
        element("bdi.name", {}, this.data.words[word]),
        unit === "cosine" && element("span.bar", {}, fill),
        element("small", {}, decimal(score)),
      ];
      const row = this.onMap(word) ? element("button.row", this.leadingTo(word), cells) : element("div.row", {}, cells);
      return element("li", {}, row);
    });
    return [this.subheading(title, unit), element("ol", { id }, rows)];
  }

  chips(words) {
    const chip = (word) => element("button", { dir: "auto", ...this.leadingTo(word) }, this.data.words[word]);
    return element("div.chips", {}, words.map(chip));
  }

  /** A few words to start from: common ones, from different groups. */
  invitation() {
    const groups = [...this.map.members.values()].filter((words) => words.length);
    const picks = [0, 1, 2, 3, 4, 5].flatMap((place) => groups.flatMap((words) => words.slice(place, place + 1)));
    const text = "Words with like meanings lie close together. Zoom in for more, or pick one:";
    return [element("p.note", {}, text), this.chips(picks.slice(0, 6))];
  }

  tabs() {
    const tab = (name) => {
      const onclick = () => {
        Object.assign(this, { tab: name, group: null, overviewScroll: 0 });
        this.refresh(".tabs [aria-pressed=true]");
      };
      return element("button", { ariaPressed: this.tab === name, onclick }, name);
    };
    return element("div.tabs", {}, ["Topics", "Associations"].map(tab));
  }

  /** Redraw the overview without losing the keyboard's place in it. */
  refresh(selector) {
    this.showOverview();
    this.root.querySelector(selector).focus({ preventScroll: true });
  }

  groups() {
    const { data, map } = this;
    const rows = data.groups.map((look, group) => {
      const members = map.members.get(group);
      const onclick = () => {
        this.group = this.group === group ? null : group;
        this.refresh(`#group-${group}`);
        const { camera } = map;
        camera.fly(
          this.group === null || members.length < 2 ? camera.whole : camera.framing(camera.boundsOf(members), 2),
        );
      };
      const cells = [
        swatch(look),
        element("bdi.name", {}, look.name),
        element("small", {}, members.length.toLocaleString("en")),
      ];
      const button = element("button.row", { id: `group-${group}`, ariaPressed: this.group === group, onclick }, cells);
      const words = this.group === group && data.document?.topics[group];
      return element("li", {}, button, words && this.chips(words.slice(0, MOST_CHIPS)));
    });
    if (!rows.length) return [element("p.note", {}, "This text is too short to have topics.")];
    return [this.subheading(data.legend, "words"), element("ul", { id: "groups" }, rows)];
  }

  associations() {
    const { pairs, listed, score } = this.data.document;
    const text = "Words that stand together in the text but far apart in meaning.";
    return [
      element("p.note", {}, text),
      this.subheading("Most unexpected first", score),
      this.pairList(pairs.slice(0, listed)),
    ];
  }

  pairList(pairs) {
    const { data, map } = this;
    const rows = pairs.map(([first, second, score, count, sentence]) => {
      const words = [data.words[first], data.words[second]];
      const onclick = () => {
        map.show({ word: first, marked: [second], links: [[first, second, false]] });
        const view = map.camera.framing(map.camera.boundsOf([first, second]), 4);
        map.camera.fly({ ...view, scale: Math.min(view.scale, 4 * map.camera.whole.scale) });
      };
      const name = element("span.name", {}, element("bdi", {}, words[0]), " → ", element("bdi", {}, words[1]));
      const figures = element("small", {}, (count > 1 ? `${count}× · ` : "") + decimal(score));
      const button = element("button.row.pair", { onclick }, name, figures);
      return element("li", {}, button, quotation(data.document.sentences[sentence], words));
    });
    return element("ol", { id: "pairs" }, rows);
  }

  help() {
    const key = (name) => element("kbd", {}, name);
    const caveat =
      "A flat map bends distances. A word's list of nearest words does not: it comes from the full vectors.";
    const keys = [
      "On the map, arrow keys move, ",
      key("+"),
      " ",
      key("−"),
      " zoom, and ",
      key("Enter"),
      " picks a word.",
    ];
    return [element("p.note", {}, caveat), element("p.note.keys", {}, keys)];
  }
}
