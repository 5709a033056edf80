// One process runs all the tests, so that each browser starts once and each run is made once.
import "./findings.js";
import "./causes.js";
import "./calls.js";
import "./drawing.js";
import "./controls.js";
import "./layout.js";
