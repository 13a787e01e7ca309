// The search box.

const MOST_MATCHES = 8;

/** Without case and accents, and with a phrase's spaces as its key has them. */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/\s+/g, "_");

/** Words equal to what is typed, then those that start with it, then those that hold it; frequent ones first. */
function matchesOf(typed, words, foldedWords) {
  const [exact, wanted] = [typed.normalize(), folded(typed)];
  const ranks = [[], [], [], [], []];
  foldedWords.forEach((text, word) => {
    const at = text.indexOf(wanted);
    if (at < 0) return;
    const equality = words[word] === exact ? 0 : words[word].toLowerCase() === exact.toLowerCase() ? 1 : 2;
    ranks[text === wanted ? equality : at === 0 ? 3 : 4].push(word);
  });
  return ranks.flat().slice(0, MOST_MATCHES);
}

function listenToSearch(map, choose) {
  const { data } = map;
  const input = document.getElementById("search");
  const list = document.getElementById("matches");
  let foldedWords;
  let matches = [];
  let current = 0;

  const setOpen = (open) => {
    list.hidden = !open;
    input.ariaExpanded = open;
    if (!open) input.removeAttribute("aria-activedescendant");
  };
  const highlight = (place) => {
    current = (place + matches.length) % matches.length;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === current));
    input.setAttribute("aria-activedescendant", list.children[current].id);
    map.hover(matches[current]);
  };
  const accept = (word) => {
    input.value = "";
    setOpen(false);
    choose(word);
  };
  const option = (word, at) => {
    const language = data.translations && element("small", {}, map.lookOf(word).name);
    const properties = { role: "option", id: `match-${at}`, onclick: () => accept(word) };
    return element("li", properties, swatch(map.lookOf(word)), element("bdi", {}, data.words[word]), language);
  };
  const update = () => {
    const typed = input.value.trim();
    foldedWords ??= data.words.slice(0, data.x.length).map(folded);
    matches = typed ? matchesOf(typed, data.words, foldedWords) : [];
    list.replaceChildren(...matches.map(option));
    setOpen(typed !== "");
    if (matches.length) return highlight(0);
    map.hover(-1);
    list.append(element("li", { role: "option", ariaDisabled: "true" }, `“${typed}” is not on this map`));
  };

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => setOpen(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the list would close before the click
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || list.hidden) return;
    if (event.key === "Escape") {
      input.value = "";
      update();
    } else if (matches.length && event.key === "Enter") accept(matches[current]);
    else if (matches.length && event.key === "ArrowDown") highlight(current + 1);
    else if (matches.length && event.key === "ArrowUp") highlight(current - 1);
    else return;
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
  });
}
