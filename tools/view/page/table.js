// A table that sorts by any column, and whose rows filter the timeline.
import { fill, keepingFocus, make } from "./dom.js";
import { formatCount } from "./format.js";
import { HOME, go, view } from "./state.js";

const PAGE_ROWS = 100;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(value: any, row: Row) => Node | string} [show]
 * @property {string} [style] "text" is set to the left and sorts upwards first; "wide" has room for a bar;
 *   "optional" gives way in a narrow table, unless that is sorted by it
 */
/**
 * @template Row
 * @typedef {object} Listing
 * @property {Row[]} rows
 * @property {(row: Row) => boolean} isChosen
 * @property {(row: Row) => boolean} [passes] the filter that this table sets
 */

const collator = new Intl.Collator("en", { numeric: true });

/** @template {{id: number}} Row */
export class SortedTable {
  /**
   * @param {HTMLElement} holder @param {Column<Row>[]} columns @param {(row: Row, event: MouseEvent) => boolean} choose tells whether the view changed
   * @param {"sortSites" | "sortPairs" | "sortRanks"} [sortKey] without it, the rows keep their order
   */
  constructor(holder, columns, choose, sortKey) {
    this.holder = holder;
    this.columns = columns;
    this.choose = choose;
    this.sortKey = sortKey;
    this.pageRows = PAGE_ROWS;
    /** @type {Set<number>} */
    this.listedIds = new Set();
    /** A click on a row must not take its neighbours away from under the pointer. They fade instead. */
    this.keepsRows = false;
    // With Shift, a press would select text.
    holder.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
  }

  order() {
    const orders = this.sortKey ? [view[this.sortKey], HOME[this.sortKey]] : [];
    const [found] = orders.flatMap((order) => this.columns.filter(({ heading }) => heading === order.replace(/^-/, "")).map((column) => ({ column, rising: order[0] !== "-" })));
    return found ?? { column: null, rising: true };
  }

  /** @param {Column<Row>} column */
  classOf(column) {
    return `${column.style ?? ""}${column === this.order().column ? " sorted" : ""}`;
  }

  /** @param {Column<Row>} column */
  headingOf(column) {
    const { sortKey } = this;
    if (!sortKey) return make("th", { class: this.classOf(column) }, column.heading);
    const order = this.order();
    const isSorted = column === order.column;
    const button = make("button", { "data-key": `${sortKey} ${column.heading}` }, column.heading);
    const cell = make("th", { class: this.classOf(column), "aria-sort": !isSorted ? "none" : order.rising ? "ascending" : "descending" }, button);
    const rising = isSorted ? !order.rising : column.style?.includes("text");
    cell.addEventListener("click", () => (this.keepsRows = go({ [sortKey]: `${rising ? "" : "-"}${column.heading}` })));
    return cell;
  }

  /** @param {Row} row @param {Listing<Row>} listing @param {string[]} classes */
  lineOf(row, { isChosen, passes = () => true }, classes) {
    const line = make("tr", passes(row) ? {} : { class: "faded" }, ...this.columns.map((column, index) => {
      const content = (column.show ?? String)(column.value(row), row);
      const attributes = { "aria-pressed": `${isChosen(row)}`, "data-key": `${this.holder.id} ${row.id}` };
      return make("td", { class: classes[index] }, index ? content : make("button", attributes, content));
    }));
    line.addEventListener("click", (event) => (this.keepsRows = this.choose(row, event)));
    return line;
  }

  /** @param {Listing<Row>} listing */
  show(listing) {
    const rows = listing.rows.filter((row) => (listing.passes?.(row) ?? true) || (this.keepsRows && this.listedIds.has(row.id)));
    this.listedIds = new Set(rows.map(({ id }) => id));
    this.keepsRows = false;
    const { column, rising } = this.order();
    if (column) {
      rows.sort((first, second) => {
        const [a, b] = [column.value(first), column.value(second)];
        return (typeof a === "string" ? collator.compare(a, `${b}`) : a - Number(b)) * (rising ? 1 : -1) || first.id - second.id;
      });
    }
    const more = make("button", { class: "more", "data-key": `${this.holder.id} more` }, `Show more of the ${formatCount(rows.length)}`);
    more.addEventListener("click", () => keepingFocus(() => {
      this.pageRows *= 2;
      this.keepsRows = true;
      this.show(listing);
    }));
    const classes = this.columns.map((one) => this.classOf(one));
    const { scrollTop } = this.holder;
    fill(this.holder,
      make("table", {}, make("thead", {}, make("tr", {}, ...this.columns.map((one) => this.headingOf(one)))),
        make("tbody", {}, ...rows.slice(0, this.pageRows).map((row) => this.lineOf(row, listing, classes)))),
      rows.length > this.pageRows && more, !rows.length && make("p", { class: "empty" }, "Nothing in this range passes the filters."));
    this.holder.scrollTop = scrollTop;
  }
}

/** A cell's figure, which the style sheet marks where it is an estimate. @param {(value: number) => string} format @param {(value: number) => string} [exactly] for its title */
export const figureCell = (format, exactly) => (/** @type {number} */ value) =>
  (value ? make("span", { class: "figure", ...(exactly && { title: exactly(value) }) }, format(value)) : "");
