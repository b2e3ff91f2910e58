// Draw the page anew and leave the reader where they were: the same card at the same height, and the same focus.
const FOCUSABLE = "a, button, summary, input, [tabindex]";

// The id of the section around an element, and the keys from there down to it.
function addressOf(element) {
  const keys = [];
  let node = element;
  for (; node && !node.id; node = node.parentElement) if (node.dataset.key !== undefined) keys.unshift(node.dataset.key);
  return { id: node?.id, keys };
}

const elementAt = ({ id, keys }) => keys.reduce((node, key) => node?.querySelector(`[data-key="${CSS.escape(key)}"]`), document.getElementById(id));

// Returns the function that scrolls back to what `content` now has in view.
function holdScroll(content, scroller) {
  const { scrollTop } = scroller;
  const covered = content === dialog ? 0 : document.getElementById("bar").getBoundingClientRect().bottom;
  const inView = [...content.querySelectorAll("section, [data-key]")].filter((node) => {
    const { top, bottom } = node.getBoundingClientRect();
    return bottom > covered && top < innerHeight;
  });
  // The innermost first, since what holds it may have grown above it.
  const isInnermost = (node) => !inView.some((other) => other !== node && node.contains(other));
  const marks = [...inView.filter(isInnermost), ...inView.toReversed()].map((node) => [addressOf(node), node.getBoundingClientRect().top]);
  return () => {
    scroller.scrollTop = scrollTop;
    // Someone at the very top wants to see what arrives there.
    const [address, top] = (scrollTop > 0 && marks.find(([one]) => elementAt(one)?.offsetHeight)) || [];
    if (address) scroller.scrollTop += elementAt(address).getBoundingClientRect().top - top;
  };
}

// Returns the function that finds the element which has taken this one's place.
function successorOf(element) {
  if (!element) return () => null;
  const address = addressOf(element);
  const candidates = (holder) => [holder, ...holder.querySelectorAll(FOCUSABLE)];
  const position = candidates(elementAt(address) ?? element).indexOf(element);
  return () => {
    if (element.isConnected) return element;
    // A task's card keeps its own key when it moves to another standing.
    const holder = elementAt(address) ?? elementAt({ id: address.id, keys: address.keys.slice(-1) });
    const found = holder ? candidates(holder) : [];
    const same = found.find((one) => one.tagName === element.tagName && one.textContent === element.textContent) ?? found[position];
    if (same && !same.matches(FOCUSABLE)) same.tabIndex = -1;
    return same ?? document.getElementById(address.id);
  };
}

function keepingPlace(draw) {
  const scrolls = [holdScroll(document.querySelector("main"), document.scrollingElement), holdScroll(dialog, dialog)];
  const [focused, newOpener] = [document.activeElement, opener].map(successorOf);
  const { scrollLeft = 0, scrollTop = 0 } = document.querySelector("#graph .scroll") ?? {};
  draw();
  document.querySelector("#graph .scroll")?.scrollTo(scrollLeft, scrollTop);
  scrolls.forEach((scrollBack) => scrollBack());
  opener = newOpener();
  if (focused() !== document.activeElement) focused()?.focus({ preventScroll: true });
}
