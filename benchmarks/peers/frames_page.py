"""The usual way to animate the race: `st.plotly_chart` with one `go.Frame` a step."""

import plotly.graph_objects as go
import streamlit as st

from benchmarks.peers.race_figure import lines, race

contour, paths, layout = race()
moving = list(range(1, len(paths) + 1))
frames = [
    go.Frame(data=lines(paths, step + 1), traces=moving) for step in range(max(map(len, paths)))
]
play = {"label": "Play", "method": "animate", "args": [None, {"frame": {"duration": 0}}]}
layout.updatemenus = [{"type": "buttons", "buttons": [play]}]
st.plotly_chart(go.Figure([contour, *lines(paths, 1)], layout, frames), key="race")
