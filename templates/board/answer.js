// In the hidden frame of follow.js, hand the data to the page that asked, and load no further.
// The name is random, so another page that frames this file cannot read it.
if (window.name === document.querySelector('meta[name="frame"]').content) {
  const { textContent, dataset } = document.getElementById("data");
  parent.postMessage({ text: textContent, made: dataset.made }, "*");
  window.stop();
}
