"""The HTTP listener: explorations as server-sent events, and the page that draws them."""
