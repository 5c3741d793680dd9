FROM python:3.15-slim

# MALLOC_ARENA_MAX: every visitor is a thread, and each thread would keep freed memory to itself.
ENV PYTHONUNBUFFERED=1 \
    MALLOC_ARENA_MAX=2 \
    NUMBA_CACHE_DIR=/var/cache/descent-lab \
    STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_SERVER_PORT=8501 \
    STREAMLIT_SERVER_HEADLESS=true

WORKDIR /app
COPY requirements.txt ./
RUN python -m pip install --no-cache-dir -r requirements.txt

# Numba reads a cache only if it could also write to it, so that folder alone belongs to the user.
RUN useradd --uid 10001 --create-home lab && install -d -o lab "$NUMBA_CACHE_DIR"
COPY . ./
RUN python -m compileall -q .
USER 10001
RUN python -m core.warmup

EXPOSE 8501
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python", "deploy/health.py"]
CMD ["python", "launcher.py"]
