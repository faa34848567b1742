// Sorts and searches the table of students, which is complete without this.
const table = document.querySelector(".students");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];
const tools = document.querySelector(".tools");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const words = rows.map((row) => {
  const status = row.querySelector(".absent")?.textContent ?? "";
  return plain(`${row.cells[0].textContent} ${row.dataset.words} ${status}`);
});

// A row without a grade has one cell in place of all the numbers.
function value(row, column) {
  if (column === headings.length - 1) return Number(row.lastElementChild.textContent);
  return row.cells.length < headings.length ? -1 : parseFloat(row.cells[column].textContent) || 0;
}

headings.forEach((heading, column) => {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = rows.map((row, at) => [column ? value(row, column) : at, row]);
    table.tBodies[0].replaceChildren(...keyed.sort((a, b) => sign * (a[0] - b[0])).map(([, row]) => row));
  });
});

tools.hidden = false;
tools.addEventListener("input", ({ target }) => {
  const wanted = plain(target.value).split(/\s+/);
  rows.forEach((row, at) => (row.hidden = !wanted.every((word) => words[at].includes(word))));
  tools.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
});
