// Joins the views to the model.
"use strict";

{
  const data = JSON.parse(byId("data").textContent);
  const model = new Model(data);
  byId("period").textContent = model.clock.period(model.always);
  if (data.stations.length > 1) {
    const filters = showFilters(model, data);
    for (const show of [showMap, showDetail, showList, showTimeline]) show(model, data);
    model.filter(filters);
  }
}
