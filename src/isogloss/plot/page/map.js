// Drawing the map, and finding the word at a point of it.

const MOST_SHAPES = 5000; // with more dots in view, they are too small to have one
const LONGEST_LABEL = 32;
const NO_GROUP = { name: "", colour: "#a3adb8", shape: "circle" };
const CORNERS = {
  square: [
    [-0.9, -0.9],
    [0.9, -0.9],
    [0.9, 0.9],
    [-0.9, 0.9],
  ],
  diamond: [
    [0, -1.25],
    [1.25, 0],
    [0, 1.25],
    [-1.25, 0],
  ],
  "triangle-up": [
    [0, -1.2],
    [1.2, 0.95],
    [-1.2, 0.95],
  ],
  "triangle-down": [
    [0, 1.2],
    [1.2, -0.95],
    [-1.2, -0.95],
  ],
};

function traceShape(context, shape, x, y, radius) {
  context.beginPath();
  if (shape === "circle") context.arc(x, y, radius, 0, 2 * Math.PI);
  else for (const [across, down] of CORNERS[shape]) context.lineTo(x + across * radius, y + down * radius);
  context.closePath();
}

class WordMap {
  /** What stands out: a `word`, its `marked` companions, `links` as [from, to, dashed], and a `group`. */
  focus = { word: -1, marked: [], links: [], group: null };
  hovered = -1;
  written = []; // [word, x, y, width] of the labels on screen
  pending = false;

  constructor(canvas, data) {
    Object.assign(this, { canvas, data, context: canvas.getContext("2d", { alpha: false }) });
    this.camera = new Camera(
      Float32Array.from(data.x),
      Float32Array.from(data.y, (y) => -y),
      () => this.redraw(),
    );
    this.members = new Map([[-1, []], ...data.groups.map((_, group) => [group, []])]);
    data.group.forEach((group, word) => this.members.get(group).push(word));
    this.widths = new Float32Array(data.x.length);
    this.ruler = document.createElement("canvas").getContext("2d");
    this.restyle();
    this.resize();
    new ResizeObserver(() => this.resize()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.restyle());
  }

  restyle() {
    const style = getComputedStyle(this.canvas);
    for (const name of ["ground", "ink", "muted", "accent"]) this[name] = style.getPropertyValue(`--${name}`);
    this.family = style.fontFamily;
    this.ruler.font = `12px ${this.family}`;
    this.redraw();
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.ratio = Math.min(devicePixelRatio, 2);
    Object.assign(this.canvas, { width: Math.round(width * this.ratio), height: Math.round(height * this.ratio) });
    this.camera.resize(width, height);
    this.thinnings = new Map();
    this.draw();
  }

  show(focus) {
    this.focus = { word: -1, marked: [], links: [], group: null, ...focus };
    this.hovered = -1;
    this.redraw();
  }

  hover(word) {
    if (word === this.hovered) return;
    this.hovered = word;
    this.redraw();
  }

  lookOf(word) {
    return this.data.groups[this.data.group[word]] ?? NO_GROUP;
  }

  labelOf(word) {
    const text = this.data.words[word];
    return text.length > LONGEST_LABEL ? [...text].slice(0, LONGEST_LABEL - 1).join("") + "…" : text;
  }

  widthOf(word) {
    return (this.widths[word] ||= this.ruler.measureText(this.labelOf(word)).width);
  }

  /** The word whose label is at a point, or else that of the nearest dot. */
  wordAt(x, y, reach) {
    const label = this.written.find(([, at, level, width]) => Math.abs(x - at) < width / 2 && Math.abs(y - level) < 7);
    return label ? label[0] : this.dotAt(x, y, reach);
  }

  /** The word of the nearest dot within `reach` pixels, or -1. */
  dotAt(x, y, reach) {
    const { camera } = this;
    let best = -1;
    let least = reach * reach;
    for (let word = 0; word < this.widths.length; word++) {
      const distance = (camera.screenX(word) - x) ** 2 + (camera.screenY(word) - y) ** 2;
      if (distance < least) [best, least] = [word, distance];
    }
    return best;
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.camera.advance();
      this.draw();
    });
  }

  draw() {
    const { context, camera, focus } = this;
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.fillStyle = this.ground;
    context.fillRect(0, 0, camera.width, camera.height);
    const marked = [...new Set([focus.word, ...focus.marked])].filter((word) => word >= 0);
    this.drawDots(marked.length > 0);
    this.drawLinks();
    this.drawLabels(marked);
    for (const word of marked.toReversed()) this.drawMarked(word, word === focus.word ? 7 : 4.5);
    if (this.hovered >= 0) this.drawHovered(this.hovered);
  }

  inView(word) {
    const x = this.camera.screenX(word);
    const y = this.camera.screenY(word);
    return x > -8 && y > -8 && x < this.camera.width + 8 && y < this.camera.height + 8;
  }

  drawDots(faded) {
    const { context, camera, focus } = this;
    const visible = [...this.members].map(([group, words]) => [group, words.filter((word) => this.inView(word))]);
    const count = visible.reduce((sum, [, words]) => sum + words.length, 0);
    const spacing = (camera.scale * camera.extent) / Math.sqrt(this.widths.length);
    const radius = clamp(0.62 * Math.sqrt(spacing), 0.9, 4);
    for (const [group, words] of visible) {
      const { colour, shape } = this.data.groups[group] ?? NO_GROUP;
      context.fillStyle = colour;
      context.globalAlpha = focus.group === null ? (faded ? 0.48 : 0.66) : focus.group === group ? 0.9 : 0.1;
      for (const word of words) {
        const x = camera.screenX(word);
        const y = camera.screenY(word);
        if (count > MOST_SHAPES) {
          context.fillRect(x - 0.85 * radius, y - 0.85 * radius, 1.7 * radius, 1.7 * radius);
        } else {
          traceShape(context, shape, x, y, radius);
          context.fill();
        }
      }
    }
    context.globalAlpha = 1;
  }

  drawLinks() {
    const { context, camera } = this;
    Object.assign(context, { strokeStyle: this.accent, lineWidth: 1.2, globalAlpha: 0.5 });
    for (const [from, to, dashed] of this.focus.links) {
      context.setLineDash(dashed ? [5, 4] : []);
      context.beginPath();
      context.moveTo(camera.screenX(from), camera.screenY(from));
      context.lineTo(camera.screenX(to), camera.screenY(to));
      context.stroke();
    }
    context.setLineDash([]);
    context.globalAlpha = 1;
  }

  drawMarked(word, radius) {
    const { context, camera } = this;
    const { colour, shape } = this.lookOf(word);
    Object.assign(context, { fillStyle: colour, strokeStyle: this.ink, lineWidth: radius > 5 ? 2 : 1 });
    traceShape(context, shape, camera.screenX(word), camera.screenY(word), radius);
    context.fill();
    context.stroke();
  }

  drawLabels(marked) {
    const { context, camera, focus } = this;
    const boxes = new Boxes();
    const write = (word, x, y, width, height) => {
      const inside = x > width / 2 && x < camera.width - width / 2 && y > height / 2 && y < camera.height - height / 2;
      if (!inside || !boxes.claim(x, y, width + 4, height)) return false;
      context.strokeText(this.labelOf(word), x, y);
      context.fillText(this.labelOf(word), x, y);
      return this.written.push([word, x, y, width]);
    };
    this.written = [];
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3 });
    Object.assign(context, { strokeStyle: this.ground, fillStyle: this.ink });

    const shown = marked.filter((word) => this.inView(word));
    for (const word of shown) boxes.claim(camera.screenX(word), camera.screenY(word), 8, 8);
    for (const word of shown) {
      const size = word === focus.word ? 18 : 14;
      context.font = `600 ${size}px ${this.family}`;
      const { width } = context.measureText(this.labelOf(word));
      const [across, down] = [width / 2 + size / 2 + 2, size + 1];
      const spots = [
        [0, -1],
        [1, 0],
        [-1, 0],
        [0, 1],
        [1, -1],
        [-1, -1],
        [1, 1],
        [-1, 1],
      ];
      const [x, y] = [camera.screenX(word), camera.screenY(word)];
      spots.some(([right, below]) => write(word, x + right * across, y + below * down, width, size + 3));
    }

    Object.assign(context, { font: this.ruler.font, fillStyle: marked.length ? this.muted : this.ink });
    for (const [word, [across, down]] of this.thinning().at(camera.scale)) {
      if (!this.inView(word) || marked.includes(word)) continue;
      write(word, camera.screenX(word) + across, camera.screenY(word) + down, this.widthOf(word), LABEL_HEIGHT);
    }
  }

  /** A word under the pointer gets a tag, over everything else. */
  drawHovered(word) {
    const { context, camera } = this;
    if (!this.inView(word)) return;
    this.drawMarked(word, 5.5);
    context.font = `600 14px ${this.family}`;
    const width = context.measureText(this.labelOf(word)).width + 16;
    const x = clamp(camera.screenX(word), width / 2, camera.width - width / 2);
    const y = camera.screenY(word) + (camera.screenY(word) < 36 ? 22 : -22);
    context.fillStyle = this.ink;
    context.beginPath();
    context.roundRect(x - width / 2, y - 12, width, 24, 6);
    context.fill();
    context.fillStyle = this.ground;
    context.fillText(this.labelOf(word), x, y);
  }

  /** While a group stands out, its words have all the labels. */
  thinning() {
    const { group } = this.focus;
    if (!this.thinnings.has(group)) {
      const { xs, ys, whole, extent } = this.camera;
      const words = this.members.get(group) ?? [...xs.keys()];
      this.thinnings.set(group, new Thinning(words, xs, ys, (word) => this.widthOf(word), whole.scale, extent));
    }
    return this.thinnings.get(group);
  }
}
