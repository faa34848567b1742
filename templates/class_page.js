// Sorts and searches the table of students, which is complete without this. report/names.py has the rules.
const table = document.querySelector(".students");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];
const tools = document.querySelector(".tools");
const field = tools.querySelector("input");
const { letters, keywords } = JSON.parse(tools.dataset.rules);
// Kept in the browser's history, so that Back returns to the same rows.
const view = history.state ?? { search: "", column: 0, sign: 1 };

function words(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replaceAll("ʼ", "'");
  return [...bare].map((letter) => letters[letter] ?? letter).join("").match(/[\p{L}\p{N}]+/gu) ?? [];
}

const finds = (term, own) => (keywords.includes(term) ? own.split(" ") : own).includes(term);

// The rows come sorted by name. An empty cell ranks below any number.
function value(row, at) {
  const text = row.cells[view.column].textContent.replace("−", "-");
  return view.column ? (text ? parseFloat(text) || 0 : -1e9) : at;
}

function sort() {
  headings.forEach((heading, column) => (heading.ariaSort = column === view.column ? (view.sign > 0 ? "ascending" : "descending") : null));
  const keyed = rows.map((row, at) => [value(row, at), row]);
  table.tBodies[0].replaceChildren(...keyed.sort((a, b) => view.sign * (a[0] - b[0])).map(([, row]) => row));
}

function search() {
  const terms = words(view.search);
  for (const row of rows) row.hidden = !terms.every((term) => finds(term, row.dataset.words));
  tools.querySelector("output").value = terms.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length}` : "";
}

headings.forEach((heading, column) => {
  // Not a <button>, which Chromium leaves blank in the headers that it repeats in print.
  const button = Object.assign(document.createElement("span"), { role: "button", tabIndex: 0 });
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    button.click();
  });
  button.addEventListener("click", () => {
    history.replaceState(Object.assign(view, { column, sign: column === view.column ? -view.sign : 1 }), "");
    sort();
  });
});

field.addEventListener("input", () => {
  history.replaceState(Object.assign(view, { search: field.value }), "");
  search();
});

field.value = view.search;
tools.hidden = false;
sort();
search();
