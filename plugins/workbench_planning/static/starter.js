// Makes a small plan, and opens its tables.

import { analyse } from "../../static/api.js";

export default async function () {
  location.replace(`?item=${await analyse("plan_template", {}, { keep: true })}&tab=tables`);
}
