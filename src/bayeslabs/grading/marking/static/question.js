// Marking one question. Saves and moves go through one queue, so that they happen in the order
// in which they were asked for, and keys pressed during a move are kept for the next answer.

import { OFFLINE, post, root } from "./page.js";

const PAUSE = 250; // milliseconds of quiet before typing is saved
const FIELDS = ["marks", "comment"];

const holder = document.getElementById("script");
const field = (name) => holder.querySelector(`[name=${name}]`);
const article = () => holder.querySelector("article");

let saved = {};
let queue = Promise.resolve();
let timer;
let moving = 0;
let typedAhead = [];

function status(text, failed = false) {
  const line = document.getElementById("status") ?? holder;
  line.textContent = text;
  line.classList.toggle("error", failed);
}

function enqueue(job) {
  queue = queue.then(job).catch(async (error) => {
    typedAhead = [];
    if (error.overtaken) await show("here").catch(() => {});
    status(error.message, true);
  });
  return queue;
}

const unsaved = () => (article() ? FIELDS.filter((name) => field(name).value !== saved[name]) : []);

async function save(names = unsaved()) {
  clearTimeout(timer);
  for (const name of names) {
    const value = field(name).value;
    const response = await post(`${root}enter`, {
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ key: article().dataset.key, field: name, value }),
    });
    const now = await response.json();
    saved[name] = value;
    article().dataset.key = now.key;
    document.getElementById("waiting").textContent = now.waiting;
    document.getElementById("trouble").textContent = now.trouble;
    status("Saved");
  }
}

async function show(which) {
  const query = new URLSearchParams(location.search);
  const before = location.hash.slice(1);
  query.set("at", before);
  const response = await fetch(`${location.pathname}/${which}?${query}`).catch(() => null);
  if (!response?.ok) throw new Error(OFFLINE);
  holder.innerHTML = await response.text();
  const id = article().dataset.key.split("-")[0];
  history.replaceState(null, "", `#${id}`);
  const names = document.getElementById("names");
  names.hash = id;
  saved = Object.fromEntries(FIELDS.map((name) => [name, field(name).value]));
  showBank();
  field("marks").focus({ preventScroll: true });
  field("marks").select();
  if (before && before !== id) article().scrollIntoView({ block: "nearest" });
  if (document.getElementById("waiting").textContent === "0") status("This question is all marked.");
}

function go(which) {
  moving += 1;
  enqueue(async () => {
    await save();
    await show(which);
  }).then(() => {
    moving -= 1;
    while (!moving && typedAhead.length) replay(typedAhead.shift());
  });
}

function replay(key) {
  const box = document.activeElement.matches("textarea") ? field("comment") : field("marks");
  if (key === "Tab") field("comment").focus();
  else if (!command(key, box) && key.length === 1) {
    box.setRangeText(key, box.selectionStart, box.selectionEnd, "end");
    typed();
  }
}

function typed() {
  clearTimeout(timer);
  status("");
  showBank();
  timer = setTimeout(() => enqueue(() => save()), PAUSE);
}

const lines = () => field("comment").value.split("\n").map((line) => line.trim()).filter(Boolean);

function showBank() {
  for (const button of holder.querySelectorAll("[data-comment]")) {
    button.setAttribute("aria-pressed", lines().includes(button.dataset.comment));
  }
}

function toggle(text) {
  const others = lines().filter((line) => line !== text);
  field("comment").value = (others.length < lines().length ? others : [...others, text]).join("\n");
  typed();
}

/** Act on a key that was pressed in `box`, and say whether it was a command. */
function command(key, box) {
  if (key === "Enter") go("waiting");
  else if (box.name !== "marks") return false;
  else if (key === "ArrowDown") go("next");
  else if (key === "ArrowUp") go("previous");
  else if (key === "n") document.getElementById("notebook").click();
  else if (/^[a-m]$/.test(key)) holder.querySelector(`[data-letter=${key}]`)?.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (moving) {
    typedAhead.push(event.key);
    event.preventDefault();
  } else if (event.target.matches("input, textarea") && !event.shiftKey) {
    if (command(event.key, event.target)) event.preventDefault();
  }
});

holder.addEventListener("input", typed);

holder.addEventListener("click", (event) => {
  const { go: which, comment, field: name, value } = event.target.closest("button")?.dataset ?? {};
  if (which) go(which);
  if (comment) toggle(comment);
  if (name) {
    field(name).value = value ?? field(name).value;
    enqueue(() => save([name]));
    go("here");
  }
});

addEventListener("beforeunload", (event) => {
  if (!unsaved().length) return;
  enqueue(() => save());
  event.preventDefault();
});

// Where the rubric is not beside the answer, it would push the answer off the screen.
document.querySelector("details").open = matchMedia("(min-width: 52rem)").matches;

go("here");
