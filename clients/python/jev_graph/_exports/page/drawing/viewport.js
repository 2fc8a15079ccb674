// Pans and zooms the drawing.

const ZOOM_STEP = 1.4;
const FIT_MARGIN = 14;
// In pixels. A pointer that moves less is clicking.
const DRAG_START = 4;
// Here the page scrolls, and the drawing is as tall as it needs to be at a scale that can be read. It pans sideways.
const NARROW = matchMedia("(max-width: 1000px)");
const NARROW_CANVAS = { width: 900, height: 600 };
// The least scale at which the names of edges can be read.
const READABLE = 0.9;

const scaleToFit = (width, height, room) => Math.min((room.width - 2 * FIT_MARGIN) / width, (room.height - 2 * FIT_MARGIN) / height);

class Viewport {
  dragged = false;
  #surface = byId("drawing");
  #view = { x: 0, y: 0, scale: 1 };

  constructor() {
    let held = null;
    filled(this.#surface, {
      pointerdown: (event) => {
        held = event.button === 0 ? { from: event, view: this.#view } : null;
        this.dragged = false;
      },
      pointermove: (event) => {
        if (!held || !event.buttons || event.pointerId !== held.from.pointerId) return;
        const [dx, dy] = [event.clientX - held.from.clientX, event.clientY - held.from.clientY];
        this.dragged ||= Math.hypot(dx, dy) > DRAG_START;
        if (!this.dragged) return;
        this.#surface.setPointerCapture(event.pointerId);
        this.#show({ ...held.view, x: held.view.x + dx, y: held.view.y + dy });
      },
      pointerup: () => (held = null),
      wheel: (event) => {
        if (NARROW.matches && !event.ctrlKey) return;
        event.preventDefault();
        const { left, top } = this.room;
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
        this.#zoom(Math.exp(-pixels / 400), event.clientX - left, event.clientY - top);
      },
    }, []);
    byId("zoom-in").addEventListener("click", () => this.#zoom(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.#zoom(1 / ZOOM_STEP));
    byId("fit").addEventListener("click", () => this.fit());
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(this.#surface);
  }

  get room() {
    return this.#surface.getBoundingClientRect();
  }

  // The room to lay nodes out in.
  get canvas() {
    return NARROW.matches ? NARROW_CANVAS : this.room;
  }

  fit() {
    const box = byId("scene").getBBox();
    this.#surface.style.height = NARROW.matches ? `${Math.ceil(READABLE * box.height) + 2 * FIT_MARGIN}px` : "";
    const { width, height } = this.room;
    if (NARROW.matches) {
      const x = Math.max((width - READABLE * box.width) / 2, FIT_MARGIN) - READABLE * box.x;
      return this.#show({ x, y: FIT_MARGIN - READABLE * box.y, scale: READABLE });
    }
    const largest = Math.min(scaleToFit(box.width, box.height, this.room), 1.3);
    const scale = largest > 0 ? largest : 1;
    this.#show({ x: width / 2 - scale * (box.x + box.width / 2), y: height / 2 - scale * (box.y + box.height / 2), scale });
  }

  // What is at (x, y) stays there.
  #zoom(factor, x = this.room.width / 2, y = this.room.height / 2) {
    const scale = Math.min(Math.max(this.#view.scale * factor, 0.02), 4);
    const ratio = scale / this.#view.scale;
    this.#show({ x: x - (x - this.#view.x) * ratio, y: y - (y - this.#view.y) * ratio, scale });
  }

  #show(view) {
    this.#view = view;
    byId("scene").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  }
}
