// What threads, frames and sites are called.
import { placeOfFrame, threads } from "./data.js";

/** @param {number} thread */
export function threadName(thread) {
  return `rank ${threads.rank[thread]}${threads.number[thread] ? ` thread ${threads.number[thread]}` : ""}`;
}

/** "solver.f90:212", or what stands for it. @param {number} frame */
export function lineOf(frame) {
  const { file, line, last_line: lastLine } = placeOfFrame(frame);
  const name = file.slice(file.lastIndexOf("/") + 1);
  return line ? `${name}:${line}${lastLine ? `-${lastLine}` : ""}` : name;
}

/** "Grid::exchange" for "app::Grid::exchange(int)". Any other form of name stays whole. @param {number} frame */
export function briefFunctionOf(frame) {
  const name = placeOfFrame(frame).function;
  return /^(?:\w+::)*?((?:\w+::)?~?\w+)(?:\(|$)/.exec(name)?.[1] ?? name;
}

/** Without a line, the function says more than an address. @param {number} frame */
export const briefPlaceOf = (frame) => (!placeOfFrame(frame).line && briefFunctionOf(frame)) || lineOf(frame);

/** "norm (app.c:17)", or without a line the function's brief name. @param {number} frame */
export const frameName = (frame) => (!placeOfFrame(frame).line && briefFunctionOf(frame)) || placeOfFrame(frame).label;

/** @param {import("./data.js").Site} site */
export function siteName({ name, frame, library }) {
  const place = briefPlaceOf(frame);
  if (library) return `${name} at ${place}, in ${library}`;
  return place ? `${name} ${place === lineOf(frame) ? "at" : "in"} ${place}` : name;
}
