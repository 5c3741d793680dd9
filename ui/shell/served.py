"""Where a browser finds the player's files."""

import streamlit as st
from streamlit.components.v1 import declare_component

from ..player import assets
from ..scenes.scene import Spec


def addresses() -> Spec:
    """Have Streamlit serve the modules and the plotly.js of the `plotly` package.

    A version-1 component that is declared and never mounted is the one way to serve a folder
    that works from a bare checkout, from a wheel, and under a base path.
    """
    if "assets" not in st.session_state:
        modules = declare_component(f"js-{assets.fingerprint()}", path=assets.MODULES)
        library = declare_component(f"plotly-{assets.PLOTLY_VERSION}", path=assets.PLOTLY.parent)
        st.session_state["assets"] = {
            "folder": f"component/{modules.name}",
            "modules": sorted(file.name for file in assets.MODULES.glob("*.js")),
            "plotly": f"component/{library.name}/{assets.PLOTLY.name}",
        }
    served: Spec = st.session_state["assets"]
    return served
