// The two menus choose what is shown. A link to #errors-N chooses that system.
const systemMenu = document.getElementById("system"), categoryMenu = document.getElementById("category");
const each = (selector, action, within = document) => within.querySelectorAll(selector).forEach(action);

function filter() {
  const system = systemMenu.value, category = categoryMenu.value;
  each("[data-system], [data-category]", element => {
    const own = element.dataset;
    element.hidden = Boolean(system && own.system && own.system !== system || own.category && own.category !== category);
  });
  each("[data-row]", row => row.classList.toggle("chosen", category !== "all" && row.dataset.row === category));
}

function show(anchor) {
  const section = /^#errors-\d+$/.test(anchor) && document.querySelector(anchor);
  if (section) systemMenu.value = section.dataset.system;
  filter();
  if (section) section.scrollIntoView();
}

document.addEventListener("change", filter);
document.addEventListener("click", ({target}) => {
  if (target.matches(".choice")) {
    categoryMenu.value = categoryMenu.value === target.value ? "all" : target.value;
    filter();
  }
  if (target.closest("a")) show(target.closest("a").hash);  // the address may already be that one
});
// Pointing at an error lights up its words on both sides.
document.addEventListener("mouseover", ({target}) => {
  each(".lit", element => element.classList.remove("lit"));
  const error = target.closest("[data-error]");
  if (error) each(`[data-error="${error.dataset.error}"]`, element => element.classList.add("lit"), error.closest("article"));
});
addEventListener("hashchange", () => show(location.hash));
addEventListener("pageshow", () => show(location.hash));  // by then a reload has put the menus back
