// The second form holds the details as they were last applied, so it waits while the first has been edited.
document.getElementById("details").addEventListener("input", () => {
  document.getElementById("create").disabled = true;
  document.getElementById("unapplied").hidden = false;
});
