// Making elements. Users' words only ever enter the page here, as text nodes.

/** `tag` may carry classes, as in "p.note". Properties such as `onclick` and `ariaLabel` are set as they are. */
function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** A group's shape in its colour. Without a group, a gap of that size. */
function swatch(look) {
  const canvas = element("canvas.swatch", { width: 36, height: 36, ariaHidden: "true" });
  if (look) {
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: look.colour });
    traceShape(context, look.shape, 18, 18, 14);
    context.fill();
  }
  return canvas;
}

/** A sentence with some words highlighted, in any letter case. */
function quotation(sentence, words) {
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = sentence.split(new RegExp(`(?<!\\p{L})(${escaped.join("|")})(?!\\p{L})`, "iu"));
  return element(
    "blockquote",
    { dir: "auto" },
    pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece)),
  );
}
