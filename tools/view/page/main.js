// Starts the page. Parts render in this order, so the theme and those that change the layout come first.
import { showLegend, startHeader, startSwitches, startTabs, startTheme } from "./controls.js";
import { startDetails } from "./details.js";
import { byId } from "./dom.js";
import { startFindings } from "./findings.js";
import { startGestures } from "./gestures.js";
import { startKeys } from "./keys.js";
import { startMatrix } from "./matrix.js";
import { startRanks } from "./ranks.js";
import { startSites } from "./sites.js";
import { followAddress, redrawEverything } from "./state.js";
import { startSteps } from "./steps.js";
import { startTimeline } from "./timeline.js";
import { startToolbar } from "./toolbar.js";
import { startTree } from "./tree.js";

startTheme();
startHeader();
showLegend();
startSwitches();
startToolbar();
startTabs();
startSteps();
startTimeline();
startGestures();
startKeys();
startFindings();
startDetails();
startSites();
startTree();
startMatrix();
startRanks();
addEventListener("popstate", followAddress);
// A change of the screen's resolution changes no element's size.
addEventListener("resize", redrawEverything);
followAddress();
requestAnimationFrame(() => byId("loading").remove());
