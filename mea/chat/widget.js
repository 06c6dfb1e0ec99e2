// Appended to Chainlit's widget, so that a host's page needs no tag of ours.
;(() => {
  const script = document.createElement("script");
  script.type = "module";
  script.crossOrigin = "use-credentials";
  script.src = new URL("../public/page.js", document.currentScript.src);
  document.head.append(script);
})();
