// Draws each `.k-figure` with the theme's Chart.js, from `Chart.drawing` (kebivo/console/charts.py).
(() => {
  const FADED = "80";
  // Colours are read at each drawing, so that a switch of theme needs only an update.
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--k-${name}`).trim();
  const isPartial = (drawing, index) => drawing.isLastPartial && index === drawing.labels.length - 1;
  const isNarrow = (chart) => chart.width < 560;

  function striped(shade) {
    const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
    const pen = Object.assign(tile.getContext("2d"), { fillStyle: shade, strokeStyle: colour("field") });
    pen.fillRect(0, 0, 6, 6);
    pen.moveTo(0, 6);
    pen.lineTo(6, 0);
    pen.stroke();
    return pen.createPattern(tile, "repeat");
  }

  function dataset(drawing, { name, tone, bars }) {
    const fill = ({ dataIndex }) => {
      const shade = colour(tone) + (isPartial(drawing, dataIndex) ? FADED : "");
      return tone === "purple" ? striped(shade) : shade;
    };
    const shared = { label: name, data: bars.map((bar) => bar.size), backgroundColor: fill };
    if (drawing.kind === "line") {
      const segment = { borderDash: ({ p1DataIndex }) => (isPartial(drawing, p1DataIndex) ? [4, 4] : undefined) };
      return { ...shared, borderColor: () => colour(tone), borderWidth: 2, pointRadius: 4, clip: false, segment };
    }
    if (drawing.kind === "shares") {
      const edge = { borderColor: () => colour("field"), borderWidth: { top: 1 } };
      return { ...shared, ...edge, maxBarThickness: 72, categoryPercentage: 0.92, barPercentage: 0.9 };
    }
    if (drawing.kind === "ranking") return { ...shared, borderRadius: 3, barThickness: 12 };
    return { ...shared, borderRadius: 3, maxBarThickness: 28 };
  }

  function scales(drawing) {
    const { kind, unit } = drawing;
    const quiet = () => colour("quiet");
    const suffix = { "%": "%", hours: " h", days: " d" }[unit] ?? "";
    const values = {
      stacked: kind === "shares",
      display: kind !== "ranking",
      beginAtZero: true,
      max: kind === "shares" ? 100 : undefined,
      border: { display: false },
      grid: { color: () => colour("line"), drawTicks: false },
      ticks: { color: quiet, padding: 6, precision: 0, maxTicksLimit: kind === "shares" ? 6 : 5, callback: (value) => value.toLocaleString("en") + suffix },
    };
    const names = {
      stacked: kind === "shares",
      display: kind !== "ranking",
      offset: true,
      border: { color: () => colour("line") },
      grid: { display: false },
      ticks: { color: quiet, maxRotation: 0, autoSkip: false, callback(index) { return tick(drawing, index, this.chart); } },
    };
    return kind === "ranking" ? { x: values, y: names } : { x: names, y: values };
  }

  // Counted from the end, so that the latest is always named.
  function tick(drawing, index, chart) {
    const every = Math.ceil((drawing.labels.length * 54) / chart.width);
    if ((drawing.labels.length - 1 - index) % every) return "";
    return isPartial(drawing, index) ? [drawing.labels[index], "so far"] : drawing.labels[index];
  }

  function write(chart, text, x, y, { shade = "strong", align = "left", weight = 400, size = 12 } = {}) {
    Object.assign(chart.ctx, { fillStyle: colour(shade), textAlign: align, textBaseline: "middle" });
    chart.ctx.font = `${weight} ${size}px Inter, sans-serif`;
    const letters = [...text];
    while (align === "left" && letters.length > 2 && chart.ctx.measureText(letters.join("")).width > chart.width - x) {
      letters.splice(-2, 2, "…");
    }
    chart.ctx.fillText(letters.join(""), x, y);
  }

  // Each name goes above its bars, where a long one has the whole width.
  function labelRanking(chart, drawing) {
    drawing.labels.forEach((label, index) => {
      write(chart, label, 0, chart.getDatasetMeta(0).data[index].y - 16, { size: 13 });
      drawing.series.forEach(({ bars }, place) => {
        const { x, y } = chart.getDatasetMeta(place).data[index];
        write(chart, (bars[index].size ?? "").toLocaleString("en") + drawing.unit, x + 6, y + 1, { shade: "quiet" });
      });
    });
  }

  function labelShares(chart, drawing) {
    const { top, bottom } = chart.chartArea;
    const size = isNarrow(chart) ? 10 : 14;
    chart.getDatasetMeta(0).data.forEach(({ x, y, width }, index) => {
      const { size: share, text } = drawing.series[0].bars[index];
      if (share === null) {
        Object.assign(chart.ctx, { strokeStyle: colour("grey"), lineWidth: 1 });
        chart.ctx.setLineDash([3, 4]);
        chart.ctx.strokeRect(x - width / 2 + 0.5, top + 0.5, width - 1, bottom - top - 1);
        if (width > 44) write(chart, "No data", x, (top + bottom) / 2, { shade: "quiet", align: "center", size: 11 });
      } else if (bottom - y > 24 && width > 14) {
        const shade = isPartial(drawing, index) ? "strong" : "on-blue";
        const [percent] = text.split(width > 26 ? " " : "%");
        write(chart, percent, x, y + 14, { shade, align: "center", weight: 600, size });
      }
    });
  }

  function extras(figure, drawing) {
    return {
      id: "extras",
      // So that a row of links under the chart can line up with its columns.
      afterLayout({ chartArea, width }) {
        figure.style.setProperty("--k-left", `${chartArea.left}px`);
        figure.style.setProperty("--k-right", `${width - chartArea.right}px`);
      },
      afterDatasetsDraw(chart) {
        chart.ctx.save();
        if (drawing.kind === "ranking") labelRanking(chart, drawing);
        else if (drawing.kind === "shares") labelShares(chart, drawing);
        chart.ctx.restore();
      },
    };
  }

  function options(drawing) {
    const barOf = ({ datasetIndex, index, dataIndex }) => drawing.series[datasetIndex].bars[index ?? dataIndex];
    const linkAt = (event, chart) => {
      const [hit] = chart.getElementsAtEventForMode(event, "nearest", { intersect: true }, false);
      return hit && barOf(hit).link;
    };
    const isRanking = drawing.kind === "ranking";
    return {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: isRanking ? "y" : "x",
      layout: { padding: isRanking ? { top: 12, right: 48 } : { top: 4 } },
      interaction: { mode: "index", intersect: false, axis: isRanking ? "y" : "x" },
      scales: scales(drawing),
      onHover: (event, _, chart) => (chart.canvas.style.cursor = linkAt(event, chart) ? "pointer" : ""),
      // A finger has no hover, so its tap shows the numbers and the table has the links.
      onClick: (event, _, chart) => matchMedia("(hover: hover)").matches && linkAt(event, chart) && location.assign(linkAt(event, chart)),
      plugins: {
        legend: { display: false },
        tooltip: { padding: 10, boxPadding: 4, callbacks: { label: (item) => `${item.dataset.label}: ${barOf(item).text}` } },
      },
    };
  }

  function draw(figure) {
    const drawing = JSON.parse(figure.querySelector(".k-plot script").textContent);
    figure.classList.add("k-is-drawn");
    const chart = new Chart(figure.querySelector("canvas"), {
      type: drawing.kind === "line" ? "line" : "bar",
      data: { labels: drawing.labels, datasets: drawing.series.map((series) => dataset(drawing, series)) },
      options: options(drawing),
      plugins: [extras(figure, drawing)],
    });
    figure.querySelector(".k-numbers").open = false;
    return chart;
  }

  addEventListener("DOMContentLoaded", () => {
    Chart.defaults.font.family = "Inter, sans-serif";
    const charts = [...document.querySelectorAll(".k-figure")].map(draw);
    const redraw = () => charts.forEach((chart) => chart.update());
    new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["class"] });
    document.fonts.ready.then(redraw);
  });
})();
