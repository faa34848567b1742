// The server draws every page. This sends forms, follows links and presses keys one at a time, so that a
// marker can type ahead of the server and each key still lands on the answer that it was meant for.
const problem = document.getElementById("problem");
const status = document.getElementById("status");
const FIELDS = "textarea, input:not([type=hidden])";
const FRESH_MS = 3000;
const jobs = [];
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
    problem.showModal();
  }
  document.body.ariaBusy = busy = false;
}

const isEdited = (root) => [...root.querySelectorAll(FIELDS)].some((field) => field.value !== field.defaultValue);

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
function fetchAhead() {
  const address = document.querySelector(".scale .primary")?.href;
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
  history.pushState(null, "", await load(address));
  status.value = "";
  scrollTo(0, 0);
}

async function send(form, button) {
  if (!form.isConnected) return;
  const body = new URLSearchParams(new FormData(form, button));
  if (form.dataset.search) {
    await follow(`${form.dataset.search}&${body}`);
  } else {
    status.value = "Saving…";
    // If saving fails, words stay to be sent again. A number must not, as it would pass for the mark.
    await load(location.href, form, body).finally(() => form.querySelector("textarea") || form.reset());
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

function press({ key, shiftKey }) {
  pressing = true;
  if (document.activeElement.matches(FIELDS)) type(document.activeElement, key, shiftKey);
  else shortcut(key);
  pressing = false;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const typing = target.matches(FIELDS);
  if (!typing && ["Enter", " "].includes(key) && target.matches("a, button, summary")) return;
  const wanted = typing ? ["Enter", "Escape"].includes(key) : bound(key.length === 1 ? key.toLowerCase() : key);
  const typedAhead = busy && (key.length === 1 || ["Enter", "Escape", "Backspace", "Tab"].includes(key));
  if (!wanted && !typedAhead) return;
  event.preventDefault();
  // A key that is held down would race through the class.
  if (!event.repeat || typing || !busy) queue(() => press(event));
});

addEventListener("submit", (event) => {
  event.preventDefault();
  document.activeElement.blur();
  queue(() => send(event.target, event.submitter));
});

addEventListener("focusout", ({ target: { form } }) => {
  if (form && "autosave" in form.dataset && isEdited(form)) queue(() => isEdited(form) && send(form));
});

addEventListener("click", (event) => {
  const control = event.target.closest("a, button, summary");
  if (!control) return;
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

addEventListener("popstate", () => queue(() => load(location.href)));
addEventListener("beforeunload", (event) => {
  if (status.value === "Saving…" || [...document.querySelectorAll("form:not([data-search])")].some(isEdited)) event.preventDefault();
});
