"use strict";
// The browser of sentences, and the buttons of tables and figures. The address holds the whole view.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const form = $("#filters");
const PAGE = 10;
let data, shown;

// Text goes in as text, never as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const counted = (number, what) => `${number.toLocaleString("en")} ${what}${number === 1 ? "" : "s"}`;
const sameSpan = (one, other) => one.start === other.start && one.end === other.end;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// From columns to each sentence's rows.
function bySentence(columns, size) {
  const found = Array.from({ length: size }, () => []);
  const names = Object.keys(columns);
  columns.at.forEach((at, index) => {
    const row = {};
    for (const name of names) row[name] = columns[name][index];
    found[at].push(row);
  });
  return found;
}

function sentencesOf(domain) {
  const size = domain.ids.length;
  const gold = bySentence(domain.gold, size);
  const runs = Object.entries(domain.systems).map(([name, run]) => [name, run, bySentence(run.wrong, size)]);
  return domain.ids.map((id, at) => ({
    id,
    domain: domain.name,
    words: domain.words[at],
    text: ` ${domain.words[at].join(" ").toLowerCase()} `,
    gold: gold[at],
    runs: new Map(
      runs.map(([name, run, wrong]) => [name, { f1: run.f1[at], unknown: run.unknown[at], wrong: wrong[at] }]),
    ),
  }));
}

// The sentences of a view, in its order, each with the brackets in question.
function matching(view) {
  const isWithin = (value, least, most) => value >= (least || 0) && value <= (most || Infinity);
  const isCause = (each) => ["system", "factor", "target"].every((key) => each[key] === view[key]);
  const causes = new Map(data.causes.filter(isCause).map((c, rank) => [`${c.domain} ${c.sentence}`, { ...c, rank }]));
  const words = view.words ? ` ${view.words.trim().toLowerCase().replace(/\s+/g, " ")} ` : "";
  const found = [];
  for (const sentence of data.sentences) {
    const run = sentence.runs.get(view.system);
    if (!run || run.f1 === null || (view.domain && sentence.domain !== view.domain)) continue;
    if (!isWithin(sentence.words.length, view.min, view.max) || !sentence.text.includes(words)) continue;
    if (view.unknown && !isWithin(run.unknown, parseInt(view.unknown), view.unknown.endsWith("+") ? "" : view.unknown)) continue;
    const cause = view.factor && causes.get(`${sentence.domain} ${sentence.id}`);
    const marked = run.wrong.filter(
      (row) =>
        (!view.type || row.type === view.type) &&
        (!view.construction || row.construction === view.construction) &&
        (!cause || view.factor === "flatness" || sameSpan(row, cause)),
    );
    if (view.factor ? !cause : (view.type || view.construction) && !marked.length) continue;
    const gap = Math.abs(run.f1 - (sentence.runs.get(view.rival)?.f1 ?? run.f1));
    const keys = { worst: run.f1, best: -run.f1, lost: -marked.length, gap: -gap, text: 0 };
    found.push({ sentence, marked, cause, key: keys[view.sort] ?? cause?.rank ?? run.f1 });
  }
  return found.sort((one, other) => one.key - other.key);
}

// A system's tree is the gold's brackets that it found, and its wrong ones. Missed ones are drawn too.
function treeOf(sentence, run) {
  const missed = run.wrong.filter((row) => row.fate === "missed");
  const found = sentence.gold.filter((gold) => {
    const at = missed.findIndex((row) => sameSpan(row, gold) && row.label === gold.label);
    return at < 0 || !missed.splice(at, 1);
  });
  const right = found.map((gold) => ({ ...gold, fate: "right", label: data.labelled ? gold.label : "" }));
  return [...right, ...run.wrong];
}

// Runs of words that fit a line, so that a long sentence wraps with its trees.
function linesOf(words, width) {
  const lines = [{ start: 0, end: 0 }];
  let used = 0;
  for (const word of words) {
    const size = Math.max(38, 12 + 8 * word.replace(/[\u1100-\uffff]/g, "..").length);
    if (used && used + size > width) {
      lines.push({ start: lines.at(-1).end, end: lines.at(-1).end });
      used = 0;
    }
    lines.at(-1).end += 1;
    used += size;
  }
  return lines;
}

// One tree on one line: the narrowest brackets stand nearest to the words.
function barsOf(brackets, line, marked) {
  const heights = new Array(line.end - line.start).fill(0);
  const isSeen = (b) => b.start < line.end && b.end > line.start && (b.start >= line.start || b.end <= line.end || marked.includes(b));
  const inOrder = brackets.filter(isSeen).sort((a, b) => a.end - a.start - (b.end - b.start));
  return inOrder.map((bracket) => {
    const [start, end] = [Math.max(bracket.start, line.start) - line.start, Math.min(bracket.end, line.end) - line.start];
    const level = 1 + Math.max(...heights.slice(start, end));
    heights.fill(level, start, end);
    const bar = element("span", `bar ${bracket.fate ?? "gold"}`, bracket.fate && bracket.label === "X" ? "" : bracket.label);
    bar.classList.toggle("marked", marked.includes(bracket));
    bar.classList.toggle("open-left", bracket.start < line.start);
    bar.classList.toggle("open-right", bracket.end > line.end);
    bar.title = [bracket.fate, bracket.type].filter(Boolean).join(": ");
    bar.style.gridColumn = `${start + 2} / ${end + 2}`;
    return { bar, level };
  });
}

function drawLine(sentence, line, systems, marked) {
  const grid = element("div", "line");
  let row = 1;
  const put = (made, top, rows = 1) => {
    made.style.gridRow = `${top} / span ${rows}`;
    grid.append(made);
  };
  const putTree = (name, brackets, isAbove) => {
    const bars = barsOf(brackets, line, marked);
    const height = Math.max(1, ...bars.map((each) => each.level));
    put(element("span", "name", name), row, height);
    for (const { bar, level } of bars) put(bar, isAbove ? row + height - level : row + level - 1);
    row += height;
  };
  putTree("gold", sentence.gold, true);
  for (const name of systems) {
    sentence.words.slice(line.start, line.end).forEach((word, at) => {
      const made = element("span", "word", word);
      made.style.gridColumn = at + 2;
      put(made, row);
    });
    row += 1;
    putTree(name, treeOf(sentence, sentence.runs.get(name)), false);
  }
  return grid;
}

// What is wrong with a bracket, in words.
function named(sentence, run, row) {
  const words = sentence.words.slice(row.start, row.end);
  const text = (words.length > 8 ? [...words.slice(0, 4), "…", ...words.slice(-3)] : words).join(" ");
  const isMissed = row.fate === "missed";
  const other = isMissed ? run.wrong.filter((each) => each.fate !== "missed") : sentence.gold;
  const twin = other.find((each) => sameSpan(each, row))?.label ?? "none";
  const labels = isMissed ? `gold ${row.label}, predicted ${twin}` : `predicted ${row.label}, gold ${twin}`;
  const why = [row.type, row.construction].filter(Boolean).join(" ");
  return element("li", "", element("b", row.fate, isMissed ? "missed" : "wrong"), ` [${text}]: ${labels}. ${why}`);
}

function drawSentence({ sentence, marked, cause }, view, systems) {
  const own = systems.filter((name) => (sentence.runs.get(name)?.f1 ?? null) !== null);
  const scores = own.map((name) => `${name} F1 ${sentence.runs.get(name).f1.toFixed(1)}`);
  const title = element("h4", "", `${sentence.domain}, ${sentence.id} `, element("small", "", scores.join("; ")));
  const isNarrowed = view.type || view.construction || view.factor;
  const lines = linesOf(sentence.words, $("#found").clientWidth - Math.min(100, innerWidth / 6));
  const notes = marked.slice(0, 12).map((row) => named(sentence, sentence.runs.get(view.system), row));
  if (marked.length > 12) notes.push(element("li", "", `and ${marked.length - 12} more`));
  if (cause) notes.unshift(element("li", "", `${view.factor.replace("_", " ")}: ${cause.detail}`));
  const trees = lines.map((line) => drawLine(sentence, line, own, isNarrowed ? marked : []));
  return element("article", "", title, ...trees, element("ul", "notes", ...notes));
}

const addressOf = (hash) => new URLSearchParams(hash.replace(/^#sentences\??|^#.*/, ""));

// On a page that holds only some sentences, a number with none of them is no link.
function dropDeadLinks() {
  for (const link of $$('a[*|href^="#sentences?"]')) {
    const name = link.hasAttribute("href") ? "href" : "xlink:href";
    if (!matching(Object.fromEntries(addressOf(link.getAttribute(name)))).length) link.removeAttribute(name);
  }
}

function show(more = false) {
  const address = addressOf(location.hash);
  const view = { system: data.systems[0], ...Object.fromEntries(address) };
  if (view.sort === "gap") view.rival ||= data.systems.find((name) => name !== view.system);
  for (const field of form.elements) {
    if (field.type === "checkbox") field.checked = address.getAll("also").includes(field.value);
    else if (field.name && field !== document.activeElement) field.value = view[field.name] ?? "";
  }
  const found = matching(view);
  shown = more ? shown + PAGE : PAGE;
  const systems = [...new Set([view.system, view.rival, ...address.getAll("also")].filter(Boolean))];
  const errors = found.reduce((sum, each) => sum + new Set(each.marked.map((row) => row.error)).size, 0);
  const brackets = found.reduce((sum, each) => sum + each.marked.length, 0);
  const sums = view.factor ? "" : `, with ${counted(errors, "error")} in ${counted(brackets, "bracket")}`;
  const cause = view.factor && ` These are the ones that ${view.factor.replace("_", " ")} costs most, for ${view.target}.`;
  $("#count").textContent = `${counted(found.length, "sentence")}${sums}.${cause || ""} ${view.construction ?? ""}`;
  $("#found").replaceChildren(...found.slice(0, shown).map((each) => drawSentence(each, view, systems)));
  $("#more").hidden = shown >= found.length;
}

function follow() {
  show();
  if (location.hash.startsWith("#sentences")) $("#sentences").scrollIntoView();
}

async function startBrowser() {
  data = await unpack($("#data").textContent);
  data.sentences = data.domains.flatMap(sentencesOf);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const filled = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#sentences?${new URLSearchParams(filled)}`);
    show();
  });
  $("#more").addEventListener("click", () => show(true));
  addEventListener("hashchange", follow);
  if (data.domains.some((each) => each.ids.length < each.size)) dropDeadLinks();
  form.hidden = false;
  follow();
}

for (const figure of $$("figure")) {
  const button = $("button", figure);
  button.hidden = false;
  button.addEventListener("click", async () => {
    if ($("pre", figure)) {
      await navigator.clipboard.writeText($("pre", figure).textContent);
      button.textContent = "Copied";
      return;
    }
    const image = new Blob([new XMLSerializer().serializeToString($("svg", figure))], { type: "image/svg+xml" });
    Object.assign(element("a", ""), { href: URL.createObjectURL(image), download: `${figure.id}.svg` }).click();
  });
}
addEventListener("beforeprint", () => $$("details").forEach((each) => (each.open = true)));
if (form) startBrowser();
