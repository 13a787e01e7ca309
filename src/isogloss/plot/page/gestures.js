// Mouse, touch and keyboard on the map.

const DRAG_START = 5; // pixels
const KEY_STEP = 70;
const QUICK_MS = 160;

/** `pick` gets the word that was clicked, or -1 for empty ground. */
function listenToMap(map, pick) {
  const { canvas, camera } = map;
  const pointers = new Map();
  let travelled = 0;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = pointers.size > 1 ? Infinity : 0;
    camera.flight = null;
  });

  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = [event.offsetX, event.offsetY];
    const last = pointers.get(event.pointerId);
    if (!last) {
      map.hover(map.wordAt(x, y, 12));
      canvas.classList.toggle("pointing", map.hovered >= 0);
      return;
    }
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - last[0], y - last[1]);
    camera.jump(camera.moved((last[0] - x) / pointers.size, (last[1] - y) / pointers.size));
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const factor = Math.hypot(x - other[0], y - other[1]) / (Math.hypot(last[0] - other[0], last[1] - other[1]) || 1);
      camera.jump(camera.zoomed(factor, (x + other[0]) / 2, (y + other[1]) / 2));
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || travelled > DRAG_START) return;
    pick(map.wordAt(event.offsetX, event.offsetY, event.pointerType === "touch" ? 22 : 12));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => map.hover(-1));
  canvas.addEventListener("dblclick", (event) => camera.fly(camera.zoomed(2.5, event.offsetX, event.offsetY), 300));

  const wheel = (event) => {
    event.preventDefault();
    // Some mice count in lines, and a pinch on a touchpad comes as small steps with the control key.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 6 : 1);
    map.hover(-1);
    camera.jump(camera.zoomed(2 ** (-clamp(pixels, -200, 200) / 300), event.offsetX, event.offsetY));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });

  const zoomIn = () => camera.fly(camera.zoomed(1.7), QUICK_MS);
  const zoomOut = () => camera.fly(camera.zoomed(1 / 1.7), QUICK_MS);
  const zoomAll = () => camera.fly(camera.whole);
  const move = (right, down) => () => camera.jump(camera.moved(right * KEY_STEP, down * KEY_STEP));
  const keys = {
    ArrowLeft: move(-1, 0),
    ArrowRight: move(1, 0),
    ArrowUp: move(0, -1),
    ArrowDown: move(0, 1),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: zoomAll,
    Enter: () => pick(map.dotAt(camera.width / 2, camera.height / 2, Infinity)),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  document.getElementById("zoom-in").addEventListener("click", zoomIn);
  document.getElementById("zoom-out").addEventListener("click", zoomOut);
  document.getElementById("zoom-all").addEventListener("click", zoomAll);
}
