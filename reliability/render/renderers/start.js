// Puts the whole table in the place of each listing's first rows.

for (const source of document.querySelectorAll('.listing > script[type="application/json"]')) {
  const data = JSON.parse(source.textContent);
  const view = data.sheet ? new SheetBox(data) : new Listing(data);
  const listing = view.listing ?? view;
  source.parentNode.replaceChildren(view.node);
  // A page that holds nothing else takes keys at once.
  if (data.sheet && !document.querySelector("nav")) view.focus({ preventScroll: true });
  addEventListener("beforeprint", () => listing.setPrinting(true));
  addEventListener("afterprint", () => listing.setPrinting(false));
}
