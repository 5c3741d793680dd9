"""The least that Streamlit can do: one static `st.plotly_chart` of the race."""

import plotly.graph_objects as go
import streamlit as st

from benchmarks.peers.race_figure import lines, race

contour, paths, layout = race()
st.plotly_chart(go.Figure([contour, *lines(paths)], layout), key="race")
