// The server writes UTC. Each <time> is shown in the viewer's zone, converted once, here.

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const day = { day: "numeric", month: "short" };
const formats = {
  today: new Intl.DateTimeFormat("en-GB", { ...clock, second: "2-digit" }),
  year: new Intl.DateTimeFormat("en-GB", { ...day, ...clock }),
  older: new Intl.DateTimeFormat("en-GB", { ...day, year: "numeric" }),
  full: new Intl.DateTimeFormat("en-GB", { ...day, year: "numeric", ...clock, second: "2-digit", timeZoneName: "short" }),
};

export function localise(root) {
  const now = new Date();
  for (const element of root.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    const age = time.toDateString() === now.toDateString() ? "today" : now - time < 300 * 864e5 ? "year" : "older";
    element.textContent = formats["full" in element.dataset ? "full" : age].format(time);
    element.title = formats.full.format(time);
  }
  for (const element of root.querySelectorAll("[data-zone]")) element.textContent = zone;
}

// A date or time input has no zone, so it edits the hidden field named by `data-for`, which has one.
// A date in `until` is a last day, and so stands for the midnight that ends it.
export function bindTimeInputs(root) {
  for (const input of root.querySelectorAll("input[data-for]")) {
    const field = input.form.elements[input.dataset.for];
    const isDate = input.type === "date";
    const isLastDay = isDate && field.name === "until";
    if (field.value) {
      const time = new Date(new Date(field.value) - isLastDay);
      input.value = new Date(time - time.getTimezoneOffset() * 6e4).toISOString().slice(0, isDate ? 10 : 16);
    }
    input.addEventListener("change", () => {
      const clock = isLastDay ? "T24:00" : isDate ? "T00:00" : "";
      field.value = input.value && new Date(input.value + clock).toISOString();
    });
  }
}
