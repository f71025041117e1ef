// What every page does. Pages work without it, in UTC.
//   data-key="x"     the key that focuses a field or presses a button or link
//   data-submit      a control that sends its form when it changes
//   data-remember    a field whose value this browser keeps
//   data-confirm     a question that a form asks before it is sent
//   data-copy        text that a button copies

import { bindTimeInputs, localise, zone } from "./times.js";

export function enhance(root) {
  localise(root);
  bindTimeInputs(root);
  for (const field of root.querySelectorAll("[data-remember]")) {
    field.value = localStorage.getItem(field.name) ?? field.value;
    field.addEventListener("change", () => localStorage.setItem(field.name, field.value));
  }
}

// An address names its project, so that it opens the same page for whoever is handed it, and in every tab.
function inProject(address) {
  const url = new URL(address, location);
  if (document.body.dataset.project) url.searchParams.set("project", document.body.dataset.project);
  return url;
}

// Fill `element` with a part of a page that the server rendered, and so escaped.
export async function load(element, url) {
  const reply = await fetch(inProject(url));
  if (!reply.ok || reply.redirected) throw new Error(`The server answered ${reply.status}. Reload the page.`);
  element.innerHTML = await reply.text();
  enhance(element);
}

export const isTyping = (event) =>
  event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select");

// j and k move between the elements that `selector` names.
export function walkWithKeys(selector) {
  document.addEventListener("keydown", (event) => {
    const move = { KeyJ: 1, KeyK: -1 }[event.code];
    if (!move || isTyping(event)) return;
    const stops = [...document.querySelectorAll(selector)].filter((stop) => !stop.closest("[hidden]"));
    stops[stops.indexOf(document.activeElement) + move]?.focus();
  });
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  // By position too, so that the keys work under a Cyrillic layout.
  const keys = [event.key, event.code.replace(/^Key|^Digit/, "").replace("Slash", "/").toLowerCase()];
  const target = [...document.querySelectorAll("[data-key]")].find((element) => keys.includes(element.dataset.key));
  if (!target) return;
  event.preventDefault();
  if (target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) target.focus();
  else target.click();
});

document.addEventListener("change", ({ target }) => "submit" in target.dataset && target.form.requestSubmit());

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Empty filters stay out of the address.
document.addEventListener(
  "formdata",
  ({ target, formData }) => {
    if (target.method !== "get") return;
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  },
  true,
);

document.addEventListener("click", async ({ target }) => {
  const copier = target.closest("[data-copy]");
  if (copier && navigator.clipboard) {
    await navigator.clipboard.writeText(copier.dataset.copy);
    document.querySelector("#status").textContent = "Copied";
    copier.animate({ opacity: [0.2, 1] }, 500);
  }
  if (target.closest("#theme")) {
    const page = document.documentElement.dataset;
    const dark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (page.theme = dark ? "light" : "dark"));
  }
});

document.cookie = `runreel_zone=${encodeURIComponent(zone)}; path=/; max-age=31536000; samesite=lax`;
history.replaceState(null, "", inProject(location));
enhance(document);
