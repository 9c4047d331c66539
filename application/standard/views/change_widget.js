widget((answer, extras) => {
  // A chat that is reopened draws its old answers again. A preview's id and time are extras.
  const made = { ...extras, ...answer };
  const catchUpOn = isOld(made) && made.status !== "undone" && made.change_id;
  showChange(answer, extras, { asked: host.input, catchUpOn });
});
