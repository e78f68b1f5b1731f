// Draws one or two runs of a replication, from the data that viewer.py puts in the page.
"use strict";

const DASHES = ["dot", "solid", "dashdot", "dash", "longdash", "longdashdot"];
const SHARED_COLOUR = "#888888";
const SYMBOLS = { answered: "circle", override: "triangle-up", expired: "x", pending: "circle-open" };
const MARKS = { answered: "answered", override: "override", expired: "expired", pending: "no answer" };
const PANEL_PX = 70;
const LANE_PX = 20;
const GAP_PX = 16;
const LANES = "y2";
const LINE_LETTERS = 36;

const replications = JSON.parse(document.getElementById("viewer-data").textContent);
const [plot, note, replicationMenu, firstMenu, secondMenu] =
  ["plot", "note", "replication", "first", "second"]
    .map((name) => document.getElementById(`viewer-${name}`));

// Plotly reads some HTML tags in its labels.
function asText(words) {
  return words.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function wrapped(line) {
  const pieces = line.match(new RegExp(`.{1,${LINE_LETTERS}}(\\s|$)|.{${LINE_LETTERS}}`, "gsu"));
  return (pieces ?? []).map((piece) => asText(piece.trim())).join("<br>");
}

function sameValues(first, second) {
  return Boolean(first && second) && first.every((value, step) => value === second[step]);
}

// A column that both runs share, such as the weather, is drawn once.
function linesOf(replication, runs, column) {
  const shared = runs.length > 1 && sameValues(...runs.map((run) => run.values[column.name]));
  return runs.slice(0, shared ? 1 : 2).filter((run) => run.values[column.name]).map((run) => {
    const values = run.values[column.name];
    return {
      times: [...values.map((_, step) => step * replication.step), replication.end],
      values: [...values, values.at(-1)],
      colour: shared ? SHARED_COLOUR : run.colour,
      label: asText(column.words) + (shared ? "" : `<br>${wrapped(run.agent)}`),
    };
  });
}

function columnTraces(replication, runs, column, dash, axis) {
  return linesOf(replication, runs, column).map((line, place) => ({
    x: line.times,
    y: line.values,
    yaxis: axis,
    mode: "lines",
    line: { shape: "hv", width: 1.4, dash, color: line.colour },
    name: asText(column.words),
    legendgroup: column.name,
    showlegend: dash !== undefined && place === 0,
    meta: line.label,
    hovertemplate: `%{y} at ${replication.unit} %{x}<br>%{meta}<extra></extra>`,
  }));
}

// A bar in the flag's lane, for as long as it is true.
function flagTraces(replication, runs, flag, lane) {
  return linesOf(replication, runs, flag).map((line, place, lines) => {
    const height = (lines.length > 1 ? 0.2 - 0.4 * place : 0) - lane;
    const bars = line.values.slice(0, -1).flatMap((value, step, all) => {
      if (!value) return [];
      const start = all[step - 1] ? [] : [line.times[step]];
      return all[step + 1] ? start : [...start, line.times[step + 1], null];
    });
    return {
      x: bars,
      y: bars.map((time) => (time === null ? null : height)),
      yaxis: LANES,
      mode: "lines",
      line: { width: 12 / lines.length, color: line.colour },
      showlegend: false,
      hoverinfo: "skip",
    };
  });
}

function questionTraces(runs) {
  const listed = new Set();
  return runs.flatMap((run, lane) => Object.keys(SYMBOLS).flatMap((kind) => {
    const questions = run.questions.filter((question) => question.kind === kind);
    if (!questions.length) return [];
    const showlegend = !listed.has(kind);
    listed.add(kind);
    return {
      x: questions.map((question) => question.time),
      y: questions.map(() => -lane),
      yaxis: LANES,
      mode: "markers",
      marker: { symbol: SYMBOLS[kind], size: 9, color: run.colour },
      name: MARKS[kind],
      legendgroup: `question ${kind}`,
      showlegend,
      text: questions.map((question) => [run.agent, ...question.lines].map(wrapped).join("<br>")),
      hoverinfo: "text",
    };
  }));
}

function panelTitle(panel) {
  const units = [...new Set(panel.map((column) => column.unit || column.words))].join(", ");
  const named = panel.length === 1 && panel[0].unit;
  return named ? `${asText(panel[0].words)}<br>${asText(units)}` : asText(units);
}

// The lanes come second, under the main panel.
function axisOf(place) {
  return place ? `y${place + 2}` : "y";
}

function layoutOf(replication, runs) {
  const lanes = [...runs.map(() => "queries"), ...replication.flags.map((flag) => asText(flag.words))];
  const axes = replication.panels.map((panel) => ({
    height: PANEL_PX * (panel.length > 1 ? 3 : 1),
    title: { text: panelTitle(panel) },
  }));
  axes.splice(1, 0, {
    height: LANE_PX * lanes.length,
    range: [0.5 - lanes.length, 0.5],
    fixedrange: true,
    tickvals: lanes.map((_, lane) => -lane),
    ticktext: lanes,
    showgrid: false,
  });
  const total = axes.reduce((sum, axis) => sum + axis.height + GAP_PX, -GAP_PX);
  const layout = {
    height: total + 140,
    margin: { l: 68, r: 8, t: 30, b: 45 },
    font: { size: 11 },
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: "white", font: { color: "black" } },
    legend: { orientation: "h", x: 0, y: -50 / total, yanchor: "top" },
    xaxis: {
      title: { text: `${replication.unit}s from the start`, standoff: 6 },
      range: [-0.01 * replication.end, 1.01 * replication.end],
      anchor: `y${axes.length}`,
      zeroline: false,
    },
    uirevision: replication.title,  // the zoom stays while the agents change
  };
  let top = total;
  axes.forEach(({ height, ...axis }, place) => {
    const domain = [(top - height) / total, top / total];
    layout[`yaxis${place ? place + 1 : ""}`] = { ...axis, domain, zeroline: false };
    top -= height + GAP_PX;
  });
  return layout;
}

function remarks(replication, runs) {
  const sentences = [`This shows ${runs.map((run) => run.id).join(" and ")}.`];
  if (runs.length > 1) sentences.push("Grey lines are the same in both.");
  if (replication.isCut) sentences.push(`It has only the first ${replication.end} ${replication.unit}s.`);
  for (const run of runs.filter((each) => each.moreQuestions)) {
    sentences.push(`The last ${run.moreQuestions} queries of ${run.agent} are left out.`);
  }
  return sentences.join(" ");
}

function draw() {
  const replication = replications[replicationMenu.selectedIndex];
  const chosen = [firstMenu, secondMenu].map((menu) => {
    const run = replication.runs.find((each) => each.agent === menu.value);
    menu.parentElement.style.borderColor = run?.colour ?? "transparent";
    return run;
  });
  const runs = [...new Set(chosen.filter(Boolean))];
  const traces = replication.panels.flatMap((panel, place) => panel.flatMap((column, order) => {
    const dash = panel.length > 1 ? DASHES[order % DASHES.length] : undefined;
    return columnTraces(replication, runs, column, dash, axisOf(place));
  }));
  replication.flags.forEach((flag, place) => {
    traces.push(...flagTraces(replication, runs, flag, runs.length + place));
  });
  const keepsLanes = { x: [null], y: [null], yaxis: LANES, showlegend: false };
  traces.push(keepsLanes, ...questionTraces(runs));
  note.textContent = remarks(replication, runs);
  const buttons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, displayModeBar: true, modeBarButtons: buttons };
  Plotly.react(plot, traces, layoutOf(replication, runs), config);
}

// Each menu keeps its agent, if the new replication has it.
function listAgents() {
  const agents = replications[replicationMenu.selectedIndex].runs.map((run) => run.agent);
  [firstMenu, secondMenu].forEach((menu, place) => {
    const wanted = menu.length && (!menu.value || agents.includes(menu.value)) ? menu.value : null;
    menu.replaceChildren(...agents.map((agent) => new Option(agent, agent)));
    if (place) menu.add(new Option("no other", ""));
    menu.value = wanted ?? agents[place] ?? "";
  });
}

replicationMenu.replaceChildren(...replications.map((each) => new Option(each.title)));
replicationMenu.addEventListener("change", listAgents);
for (const menu of [replicationMenu, firstMenu, secondMenu]) menu.addEventListener("change", draw);
listAgents();
draw();
