// Which words get a label at which zoom. The choice is made for the whole map at once, so moving it never changes it.

const LABEL_HEIGHT = 15;
const LABEL_LIFT = 11; // from a dot to the middle of its label
const LEVELS_PER_DOUBLING = 3;
const BUCKET = 96;
const SIDES = [
  [0, -1],
  [0, 1],
  [1, 0],
  [-1, 0],
]; // above a dot, below, right and left

/** Rectangles that do not overlap, each given by its centre and size. */
class Boxes {
  buckets = new Map();

  /** Add a rectangle if it has room, and say whether it had. */
  claim(x, y, width, height) {
    const box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
    const keys = [];
    for (let column = Math.floor(box[0] / BUCKET); column * BUCKET <= box[2]; column++) {
      for (let row = Math.floor(box[1] / BUCKET); row * BUCKET <= box[3]; row++) {
        const key = column * 32768 + row;
        for (const other of this.buckets.get(key) ?? []) {
          if (box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3]) return false;
        }
        keys.push(key);
      }
    }
    for (const key of keys) this.buckets.get(key)?.push(box) ?? this.buckets.set(key, [box]);
    return true;
  }
}

class Thinning {
  levels = [];

  /** `words` are in order of their claim to a label, `widthOf` measures one, and `extent` is the map's size. */
  constructor(words, xs, ys, widthOf, leastScale, extent) {
    Object.assign(this, { words, xs, ys, widthOf, leastScale });
    this.spacing = extent / Math.sqrt(words.length);
  }

  /** A Map from each labelled word to its [x, y] offset from the dot. Zooming in keeps the labels there are. */
  at(scale) {
    const level = Math.max(0, Math.floor(LEVELS_PER_DOUBLING * Math.log2(scale / this.leastScale) + 1e-6));
    while (this.levels.length <= level) this.levels.push(this.next());
    return this.levels[level];
  }

  next() {
    const scale = this.leastScale * 2 ** (this.levels.length / LEVELS_PER_DOUBLING);
    const before = this.levels.at(-1) ?? new Map();
    // Among dense dots, labels keep their distance so that the dots show. Among few, every one that fits is welcome.
    const air = Math.min(Math.max(20 - 0.3 * this.spacing * scale, 0), 14);
    const boxes = new Boxes();
    const sides = SIDES.slice(0, air > 6 ? 2 : 4);
    const offsets = new Map();
    const placeAt = (word, offset) => {
      const [x, y] = [this.xs[word] * scale + offset[0], this.ys[word] * scale + offset[1]];
      return boxes.claim(x, y, this.widthOf(word) + 7 + 1.4 * air, LABEL_HEIGHT + 1 + air) && offsets.set(word, offset);
    };
    const place = (word) => sides.some(([x, y]) => placeAt(word, [x * (this.widthOf(word) / 2 + 7), y * LABEL_LIFT]));
    for (const [word, offset] of before) placeAt(word, offset) || place(word);
    for (const word of this.words) offsets.has(word) || place(word);
    return offsets;
  }
}
