addEventListener("DOMContentLoaded", () => {
  const form = document.forms[0];
  const rows = [...document.querySelectorAll("#workspaces tbody tr")].map(row => ({ row, text: row.textContent.toLowerCase() + " " }));

  function filter() {
    const chosen = new FormData(form);
    const states = chosen.getAll("state");
    // The space keeps #12 from finding #123.
    const words = chosen.get("words").toLowerCase().split(/\s+/).map(word => /^#\d+$/.test(word) ? word + " " : word);
    const counts = new Map();
    for (const { row, text } of rows) {
      const is = row.dataset;
      const matches = words.every(word => text.includes(word)) &&
        ["team", "repo"].every(name => !chosen.get(name) || chosen.get(name) === is[name]) &&
        ["locked", "paused"].every(name => !chosen.has(name) || is[name] === "true");
      counts.set(is.state, (counts.get(is.state) ?? 0) + matches);
      row.hidden = !matches || (states.length > 0 && !states.includes(is.state));
    }
    for (const box of form.elements.state) {
      box.nextElementSibling.textContent = counts.get(box.value) ?? 0;
    }
    form.elements.shown.value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length} shown`;
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", event => event.preventDefault());
  // The event comes before the fields are cleared.
  form.addEventListener("reset", () => setTimeout(filter));
  filter();
});
