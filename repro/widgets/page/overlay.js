// What lies over a picture: the user's point, and the outline of the region that matches best.

const POINT_REACH = 12; // pixels

// Where on the screen the picture itself is, without the bars beside it.
function frameOf(image) {
  const { left, top, width, height } = image.getBoundingClientRect();
  const scale = Math.min(width / image.naturalWidth, height / image.naturalHeight);
  const [w, h] = [scale * image.naturalWidth, scale * image.naturalHeight];
  return { left: left + (width - w) / 2, top: top + (height - h) / 2, width: w, height: h };
}

// A click as fractions of the picture, or null if it is beside it.
function pointAt(image, { clientX, clientY }) {
  const { left, top, width, height } = frameOf(image);
  const point = [(clientX - left) / width, (clientY - top) / height];
  return point.every((part) => part >= 0 && part <= 1) ? point.map((part) => Math.round(1000 * part) / 1000) : null;
}

function isOnPoint(image, { clientX, clientY }, point) {
  const { left, top, width, height } = frameOf(image);
  return point && Math.hypot(left + point[0] * width - clientX, top + point[1] * height - clientY) < POINT_REACH;
}

// The edges between the cells of a map that are set and those that are not.
function outline(map, width, height) {
  const [w, h] = [width / map.length, height / map.length];
  const edges = map.flatMap((cells, y) =>
    cells.map((cell, x) => {
      if (!cell) return "";
      const across = [-1, 1].map((step) => (map[y + step]?.[x] ? "" : `M${x * w} ${(y + (step > 0)) * h}h${w}`));
      const down = [-1, 1].map((step) => (cells[x + step] ? "" : `M${(x + (step > 0)) * w} ${y * h}v${h}`));
      return [...across, ...down].join("");
    }),
  );
  return edges.join("");
}

function paintOverlay(svg, { naturalWidth: width, naturalHeight: height }, { point, match, answer }) {
  const edges = match && width && answer !== "irrelevant" ? outline(match, width, height) : "";
  const dot = point && width ? `M${point[0] * width} ${point[1] * height}h0` : "";
  if (svg.drawn === `${width} ${height}${edges}${dot}`) return;
  svg.drawn = `${width} ${height}${edges}${dot}`;
  svg.setAttribute("viewBox", `0 0 ${width || 1} ${height || 1}`);
  const layers = Object.entries({ shade: edges, match: edges, halo: dot, point: dot }).filter(([, path]) => path);
  svg.innerHTML = layers.map(([name, path]) => `<path class="rf-${name}" d="${path}"/>`).join("");
}
