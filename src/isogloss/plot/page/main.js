// Joining the parts. The address names the chosen word, so the back button and links work.

const data = JSON.parse(document.getElementById("data").textContent);
const map = new WordMap(document.getElementById("map"), data);
const panel = new Panel(document.getElementById("panel"), map, goTo);
let chosen = -1;

/** Two languages can share a spelling, so there the address names the language too. */
function addressOf(word) {
  if (word < 0) return "";
  return encodeURIComponent(data.words[word]) + (data.translations && data.group[word] ? "/target" : "");
}

function show(word, { travel }) {
  const byKeyboard = panel.root.contains(document.activeElement);
  chosen = word;
  if (word < 0) {
    panel.showOverview();
  } else {
    const companions = panel.showWord(word);
    if (travel) map.camera.fly(map.camera.around(word, companions));
  }
  if (byKeyboard) panel.root.querySelector("h2, .tabs button, #groups button")?.focus({ preventScroll: true });
  const nearest = scored(data.nearest[word]).map(([other]) => data.words[other]);
  document.getElementById("status").textContent = word < 0 ? "" : `${data.words[word]}. Nearest: ${nearest.join(", ")}`;
}

function goTo(word, travel = true) {
  show(word, { travel });
  location.hash = addressOf(word);
}

function followAddress() {
  const address = location.hash.slice(1);
  if (address !== addressOf(chosen))
    show(
      data.x.findIndex((_, word) => addressOf(word) === address),
      { travel: true },
    );
}

document.getElementById("about").textContent = data.about;
listenToMap(map, (word) => goTo(word, false));
listenToSearch(map, (word) => {
  goTo(word);
  if (matchMedia("(pointer: coarse)").matches) document.activeElement.blur(); // put the phone's keyboard away
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented) return;
  if (chosen < 0) panel.group = null;
  goTo(-1);
});
addEventListener("hashchange", followAddress);
panel.showOverview();
followAddress();
