// Every page works as plain links and forms. This script only saves reloads
// and keystrokes, and each behaviour is asked for by a data- attribute.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

// The server writes times in UTC; data-time picks how to say them locally.
const timeFormats = {
  date: { month: "short", day: "numeric", timeZone: "UTC" },
  day: { month: "short", day: "numeric", year: "numeric" },
  minute: { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
  second: { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" },
};

function timeLeft(until) {
  const minutes = Math.floor((until - Date.now()) / 60000);
  if (minutes < 1) return "under a minute left";
  return minutes < 60 ? `${minutes} min left` : `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
}

function showTimes() {
  for (const time of all("time[data-time]")) {
    const date = new Date(time.dateTime);
    const format = timeFormats[time.dataset.time];
    time.textContent = format ? date.toLocaleString(undefined, format) : timeLeft(date);
  }
}

// load asks for a page and takes from it the parts that this page also has:
// the count of approvals, and the elements named by ids.
async function load(url, options, ids) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const count = page.getElementById("pending-count");
  if (count) document.getElementById("pending-count")?.replaceWith(count);
  let found = 0;
  for (const id of ids) {
    const [stale, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!stale || !fresh) continue;
    const focused = stale.contains(document.activeElement);
    stale.replaceWith(fresh);
    if (focused) fresh.focus({ preventScroll: true });
    if (fresh.dataset.says && fresh.dataset.says !== stale.dataset.says) announce(fresh.dataset.says);
    found++;
  }
  showTimes();
  countPicks();
  return { page, complete: response.ok && found === ids.length };
}

// data-follow: an approval that is under way is read again until it ends,
// less often as time passes, since a rate limit can hold it for an hour.
let following;
function follow(delay = 300) {
  clearTimeout(following);
  following = setTimeout(async () => {
    const cards = all("[data-follow]");
    if (!document.hidden) await Promise.allSettled(cards.map((card) => load(card.dataset.follow, {}, [card.id])));
    if (cards.length) follow(Math.min(delay * 1.5, 10000));
  }, delay);
}

// data-decide: a decision replaces the cards that it was about. It is posted
// once and never again by this script, whatever comes back.
async function decide(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  const ids = body.getAll("id").map((id) => `approval-${id}`);
  const trouble = document.getElementById("trouble");
  const result = await load(form.action, { method: "POST", body }, ids).catch(() => null);
  trouble.hidden = Boolean(result?.complete);
  if (!trouble.hidden) trouble.focus();
  else if (form.isConnected) {
    form.reset();
    document.getElementById(ids[0])?.focus();
  }
  settle();
  follow();
}

// data-window: the app's own sign-in opens in a window that cannot reach this
// one. The page that it ends on says so over a same-origin channel.
const signIns = new BroadcastChannel("liaison-sign-in");
function openWindow(form) {
  const popup = window.open("", "liaison-sign-in", "popup,width=560,height=720");
  if (!popup) return false;
  form.target = "liaison-sign-in";
  signIns.onmessage = () => {
    popup.close();
    location.assign(form.dataset.window);
  };
  return true;
}
if (window.name === "liaison-sign-in") window.opener = null;
if (document.querySelector("[data-signed-in]")) signIns.postMessage("done");

function settle() {
  for (const button of all("[aria-busy]")) button.removeAttribute("aria-busy");
}

on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector("[aria-busy]")) return event.preventDefault();
  if ("window" in form.dataset && openWindow(form)) return;
  event.submitter?.setAttribute("aria-busy", "true");
  if ("decide" in form.dataset) {
    event.preventDefault();
    decide(form, event.submitter);
  }
});
addEventListener("pageshow", settle);

// data-pick and data-pick-all: choosing many tools or approvals.
function countPicks() {
  const picks = all("[data-pick]");
  const picked = picks.filter((box) => box.checked).length;
  for (const box of all("[data-pick-all]")) {
    box.checked = picked > 0 && picked === picks.length;
    box.indeterminate = picked > 0 && picked < picks.length;
    box.closest("[data-needs-picks]")?.toggleAttribute("hidden", picks.length === 0);
  }
  for (const label of all("[data-picked]")) label.textContent = picked ? `${picked} selected` : "Select all";
}
on("change", "[data-pick]", countPicks);
on("change", "[data-pick-all]", (box) => {
  for (const pick of all("[data-pick]")) pick.checked = box.checked;
  countPicks();
});

// data-narrow: a field that hides the rows of a list that do not match it.
on("input", "[data-narrow]", (field) => {
  const words = field.value.toLowerCase().split(/\s+/);
  const list = document.getElementById(field.dataset.narrow);
  const rows = all("[data-row]", list);
  for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  list.querySelector("[data-no-rows]").hidden = rows.some((row) => !row.hidden);
});
on("keydown", "[data-narrow]", (_, event) => event.key === "Enter" && event.preventDefault());

// data-refresh: a filter form that replaces the elements that it names as it is changed.
let typing, filtering;
on("input", "form[data-refresh]", (form) => {
  clearTimeout(typing);
  filtering?.abort();
  typing = setTimeout(async () => {
    const url = `${form.action}?${new URLSearchParams(new FormData(form))}`;
    const { signal } = (filtering = new AbortController());
    const result = await load(url, { signal }, form.dataset.refresh.split(" ")).catch(() => null);
    if (result?.complete) history.replaceState(null, "", url);
    else if (!signal.aborted) form.submit();
  }, 200);
});

// data-add: one more of a form's repeated rows, numbered after the others.
on("click", "[data-add]", (button) => {
  const template = document.getElementById(button.dataset.add);
  const row = template.content.firstElementChild.cloneNode(true);
  const number = template.parentElement.children.length;
  for (const element of all("[name], [for]", row)) {
    for (const name of ["name", "id", "for"]) {
      if (element.hasAttribute(name)) element.setAttribute(name, element.getAttribute(name).replace(/-\d+$/, `-${number}`));
    }
  }
  template.before(row);
  row.querySelector("input").focus();
});

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  await navigator.clipboard.writeText(source.textContent);
  const label = button.querySelector("span");
  label.textContent = "Copied";
  announce("Copied");
  setTimeout(() => (label.textContent = "Copy"), 1500);
});

// New requests show in the navigation, and as an offer on the approvals page.
// They are never slipped into the list, where a click could land on the wrong one.
async function watchApprovals() {
  const shown = document.getElementById("pending-count");
  if (!shown || document.hidden) return;
  await load("/console/approvals/count", {}, []).catch(() => null);
  const more = Number(document.getElementById("pending-count").dataset.count) > Number(shown.dataset.count);
  if (more) document.getElementById("arrivals")?.removeAttribute("hidden");
}
document.addEventListener("visibilitychange", watchApprovals);
setInterval(watchApprovals, 20000);

showTimes();
countPicks();
follow();
document.querySelector("[data-focus]")?.focus();
