// The part of the map that is in view.

const DEEPEST_ZOOM = 400;
const CLOSE_SPACING = 95; // pixels from word to word, on average, after a flight to one
const FLIGHT_MS = 550;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Camera {
  x = 0;
  y = 0;
  scale = 1; // pixels to a unit of the map
  width = 0;
  height = 0;
  flight = null;

  constructor(xs, ys, changed) {
    Object.assign(this, { xs, ys, changed });
    this.bounds = this.boundsOf(xs.keys());
    this.extent = Math.max(this.bounds.right - this.bounds.left, this.bounds.bottom - this.bounds.top, 1);
  }

  boundsOf(words) {
    const bounds = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
    for (const word of words) {
      bounds.left = Math.min(bounds.left, this.xs[word]);
      bounds.right = Math.max(bounds.right, this.xs[word]);
      bounds.top = Math.min(bounds.top, this.ys[word]);
      bounds.bottom = Math.max(bounds.bottom, this.ys[word]);
    }
    return bounds;
  }

  /** The view that just holds some bounds, with a margin for labels. */
  framing({ left, right, top, bottom }, margin = 1) {
    const room = margin * (this.xs.length > 300 ? 26 : 60);
    const across = Math.max(this.width - 3 * room, this.width / 2) / Math.max(right - left, 1);
    const down = Math.max(this.height - 2 * room, this.height / 2) / Math.max(bottom - top, 1);
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale: Math.min(across, down) };
  }

  resize(width, height) {
    const zoom = this.whole && this.scale / this.whole.scale;
    Object.assign(this, { width: Math.max(width, 1), height: Math.max(height, 1) });
    this.whole = this.framing(this.bounds);
    Object.assign(this, zoom ? { scale: zoom * this.whole.scale } : this.whole);
  }

  screenX(word) {
    return (this.xs[word] - this.x) * this.scale + this.width / 2;
  }

  screenY(word) {
    return (this.ys[word] - this.y) * this.scale + this.height / 2;
  }

  limited({ x, y, scale }) {
    const { left, right, top, bottom } = this.bounds;
    const least = this.whole.scale;
    return { x: clamp(x, left, right), y: clamp(y, top, bottom), scale: clamp(scale, least, least * DEEPEST_ZOOM) };
  }

  jump(view) {
    Object.assign(this, this.limited(view), { flight: null });
    this.changed();
  }

  fly(view, duration = FLIGHT_MS) {
    if (calm.matches) return this.jump(view);
    const from = { x: this.x, y: this.y, scale: this.scale };
    this.flight = { from, to: this.limited(view), start: performance.now(), duration };
    this.changed();
  }

  /** Move on to where a flight is by now. */
  advance() {
    if (!this.flight) return;
    const { from, to, start, duration } = this.flight;
    const time = Math.min((performance.now() - start) / duration, 1);
    const eased = time * time * (3 - 2 * time);
    this.scale = from.scale * (to.scale / from.scale) ** eased;
    // In step with the width in view, so that the goal drifts straight to the centre and never leaves the screen.
    const widening = 1 / to.scale - 1 / from.scale;
    const share = Math.abs(widening * to.scale) > 1e-3 ? (1 / this.scale - 1 / from.scale) / widening : eased;
    this.x = from.x + (to.x - from.x) * share;
    this.y = from.y + (to.y - from.y) * share;
    if (time === 1) this.flight = null;
    this.changed();
  }

  moved(right, down) {
    const { x, y, scale } = this.flight?.to ?? this;
    return { x: x + right / scale, y: y + down / scale, scale };
  }

  /** The view after zooming about a point of the screen, which stays put. */
  zoomed(factor, pointX = this.width / 2, pointY = this.height / 2) {
    const view = this.flight?.to ?? this;
    const { scale } = this.limited({ x: 0, y: 0, scale: view.scale * factor });
    const shift = 1 / view.scale - 1 / scale;
    return { x: view.x + (pointX - this.width / 2) * shift, y: view.y + (pointY - this.height / 2) * shift, scale };
  }

  /** A view centred on a word, close enough to read most of its companions. */
  around(word, companions) {
    const reaches = companions
      .map((other) => {
        const across = Math.abs(this.xs[other] - this.xs[word]) / this.width;
        return Math.max(across, Math.abs(this.ys[other] - this.ys[word]) / this.height);
      })
      .sort((a, b) => a - b);
    const fitting = 0.36 / (reaches[Math.floor(0.7 * reaches.length)] ?? 0);
    const closest = Math.max(this.whole.scale, (CLOSE_SPACING * Math.sqrt(this.xs.length)) / this.extent);
    return {
      x: this.xs[word],
      y: this.ys[word],
      scale: clamp(fitting, Math.max(this.whole.scale, closest / 4), closest),
    };
  }
}
