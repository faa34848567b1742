// The server draws every page. This sends forms, follows links and presses keys one at a time, so that a
// marker can type ahead of the server and each key still lands on the answer that it was meant for.
const problem = document.getElementById("problem");
const status = document.getElementById("status");
const discard = document.getElementById("discard");
const FIELDS = "textarea, input:not([type=hidden])";
const FRESH_MS = 3000;
// After a longer pause, a digit is a new mark and not a decimal of the last.
const DECIMALS_MS = 2000;
const jobs = [];
let here = location.href;
let decimals = null;
let ahead = null;
let busy = false;
let pressing = false;

async function queue(job) {
  // What a key sets off comes before the keys that were typed after it.
  if (pressing) jobs.unshift(job);
  else jobs.push(job);
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    while (jobs.length) await jobs.shift()();
  } catch (error) {
    jobs.length = 0;
    status.value = "";
    problem.firstElementChild.textContent = error.message;
    discard.hidden = !unsaved().length;
    problem.showModal();
  }
  showUnsaved();
  document.body.ariaBusy = busy = false;
}

const isEdited = (root) => [...root.querySelectorAll(FIELDS)].some((field) => field.value !== field.defaultValue);
const unsaved = () => [...document.querySelectorAll("form:not([data-search])")].filter(isEdited);

// "Saved" never stands beside words that are not.
function showUnsaved() {
  const waiting = unsaved().length > 0;
  if (waiting) status.value = "What you typed is not saved yet";
  else if (status.className) status.value = "";
  status.className = waiting ? "unsaved" : "";
}

function requireSaved() {
  const forms = unsaved();
  for (const form of forms) form.closest("details")?.setAttribute("open", "");
  if (forms.length) throw new Error("What you typed on this page is not saved. Save it or discard it first.");
}

// Changes only what differs, which keeps the focus, what is being typed, and what is folded.
function morph(old, fresh, sent) {
  // A half-edited form keeps the version that its author started from.
  if (old !== sent && old.matches("details form") && isEdited(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    const alike = !next?.id && next?.nodeName === node.nodeName;
    const twin = node.id ? [...old.children].find((child) => child.id === node.id) : alike && next;
    if (!twin) {
      old.insertBefore(node, next);
      continue;
    }
    while (next !== twin) next = dropped(next);
    if (twin instanceof Element) morph(twin, node, sent);
    else if (twin.data !== node.data) twin.data = node.data;
    next = twin.nextSibling;
  }
  while (next) next = dropped(next);
}

function dropped(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// A saved mark is nearly always followed by Enter, so the next answer is asked for at once.
// That gives up this one to other markers, so it must be done.
function fetchAhead() {
  const address = document.querySelector(".scale[data-done] .primary")?.href;
  if (!address) return;
  ahead = { address, until: Date.now() + FRESH_MS, response: fetch(address) };
  ahead.response.catch(() => {});
}

async function load(address, form, body) {
  const ready = !body && ahead?.address === address && Date.now() < ahead.until && ahead.response;
  ahead = null;
  const response = await (ready || fetch(address, body && { method: "POST", body })).catch(() => {
    throw new Error(`${body ? "Not saved: the" : "The"} server does not answer. Is grade review still running?`);
  });
  const text = await response.text();
  if (!response.headers.get("Content-Type").startsWith("text/html")) throw new Error(text);
  const fresh = new DOMParser().parseFromString(text, "text/html");
  const page = document.getElementById("page");
  document.title = fresh.title;
  morph(page, fresh.getElementById("page"), form);
  if (page.dataset.problem) throw new Error(page.dataset.problem);
  return response.url;
}

async function follow(address) {
  requireSaved();
  arrive(await load(address));
  status.value = "";
}

function arrive(address) {
  history.pushState(null, "", (here = address));
  scrollTo(0, 0);
}

// `wish` is what the button said when it was pressed. By now, it may offer the opposite.
async function send(form, wish = {}) {
  if (!form.isConnected) return;
  const body = new URLSearchParams(new FormData(form));
  if (wish.name) body.set(wish.name, wish.value);
  if (form.dataset.search) {
    await follow(`${form.dataset.search}&${body}`);
  } else {
    const leaves = "leaves" in form.dataset;
    if (leaves) requireSaved();
    status.className = "";
    status.value = "Saving…";
    // If saving fails, words stay to be sent again. A number must not, as it would pass for the mark.
    const address = await load(location.href, form, body).finally(() => form.querySelector("textarea") || form.reset());
    if (leaves) arrive(address);
    status.value = "Saved";
    fetchAhead();
  }
  if (!("autosave" in form.dataset && form.contains(document.activeElement))) form.reset();
  form.closest("details")?.removeAttribute("open");
}

function leave(field) {
  field.form.reset();
  field.blur();
  field.closest("details")?.removeAttribute("open");
}

function type(field, key, shift) {
  if (key === "Escape") leave(field);
  else if (key === "Enter" && shift) document.execCommand("insertLineBreak");
  else if (key === "Enter" && "autosave" in field.form.dataset) field.blur();
  else if (key === "Enter") field.form.requestSubmit(field.form.querySelector("button"));
  else if (key === "Backspace") document.execCommand("delete");
  else if (key === "Tab") field.nextElementSibling?.focus();
  else if (key.length === 1) document.execCommand("insertText", false, key);
}

const bound = (key) => [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key.split(" ").includes(key));

function shortcut(key) {
  const target = bound(key.length === 1 ? key.toLowerCase() : key);
  if (!target?.matches(FIELDS)) return target?.click();
  target.focus();
  target.setSelectionRange(target.matches("input") ? 0 : target.value.length, target.value.length);
  if (/^\d$/.test(key)) type(target, key);
}

// Each key of 2.25 is a shortcut too. After the point, digits go on with the number.
function continued(key, time) {
  const digits = document.getElementById("digits");
  const before = decimals && time - decimals.time < DECIMALS_MS ? decimals.text : null;
  decimals = null;
  if (digits && /^[.,]$/.test(key)) {
    decimals = { time, text: `${parseInt(document.getElementById("points").value) || 0}.` };
  } else if (digits && before && /^\d$/.test(key)) {
    const value = before + key;
    decimals = { time, text: value };
    queue(() => send(digits, { name: "points", value }));
    return true;
  }
  return false;
}

function press({ key, shiftKey, timeStamp }) {
  pressing = true;
  if (document.activeElement.matches(FIELDS)) type(document.activeElement, key, shiftKey);
  else if (!continued(key, timeStamp)) shortcut(key);
  pressing = false;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Many keyboards type brackets with AltGr, which Windows reports as Ctrl and Alt.
  const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (chord || event.isComposing || document.querySelector("dialog[open]")) return;
  const typing = target.matches(FIELDS);
  if (!typing && ["Enter", " "].includes(key) && target.matches("a, button, summary")) return;
  const wanted = typing ? ["Enter", "Escape"].includes(key) : bound(key.length === 1 ? key.toLowerCase() : key);
  const typedAhead = busy && (key.length === 1 || ["Enter", "Escape", "Backspace", "Tab"].includes(key));
  if (!wanted && !typedAhead) return;
  event.preventDefault();
  // A key that is held down would race through the class, and must never mark it.
  if (!event.repeat || typing || !(busy || wanted.closest("form"))) queue(() => press(event));
});

addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
  const { name, value } = event.submitter ?? {};
  queue(() => send(event.target, { name, value }));
});

addEventListener("focusout", ({ target: { form }, relatedTarget }) => {
  if (!form || form.contains(relatedTarget)) return;
  if ("autosave" in form.dataset && isEdited(form)) queue(() => isEdited(form) && send(form));
});

addEventListener("input", () => busy || showUnsaved());

addEventListener("click", (event) => {
  const control = event.target.closest("a, button, summary");
  if (!control) return;
  // The second click of a double click would land on whatever the first has put there.
  if (event.detail > 1 && control.matches("button")) {
    control.blur();
    return event.preventDefault();
  }
  if (event.detail) decimals = null;
  if (control === discard) queue(() => unsaved().forEach((form) => form.reset()));
  // Or the next Enter would press it again.
  if (event.detail) control.blur();
  if (control.dataset.opens) document.getElementById(control.dataset.opens).showModal();
  if ("closes" in control.dataset) control.closest("dialog").close();
  const field = control.matches("summary") && control.parentElement.querySelector(FIELDS);
  if (field) {
    event.preventDefault();
    if (control.parentElement.toggleAttribute("open")) field.focus();
    if (field.matches("input")) field.select();
  }
  if (control.href && !control.target && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    queue(() => follow(control.href));
  }
});

addEventListener("popstate", () =>
  queue(() => {
    if (unsaved().length) history.pushState(null, "", here);
    requireSaved();
    return load((here = location.href));
  }),
);
addEventListener("beforeunload", (event) => {
  if (status.value === "Saving…" || unsaved().length) event.preventDefault();
});
