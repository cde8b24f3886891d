// The console works without this file. It only says when a live page has gone stale, and spares the
// daemon refreshes that nobody sees.
const stale = document.getElementById("stale");

document.addEventListener("htmx:before:request", (event) => {
  if (document.hidden) event.preventDefault();
});
document.addEventListener("htmx:after:request", (event) => {
  stale.hidden = event.detail.ctx.response.status < 400;
});
document.addEventListener("htmx:error", () => {
  stale.hidden = false;
});
