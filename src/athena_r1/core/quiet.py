"""Keeping other libraries' progress bars out of ours."""

import os


def hide_transformers_bars() -> None:
    """A download keeps its bar, since it may take an hour. The hub's own variable outranks this."""
    from huggingface_hub.utils.tqdm import enable_progress_bars
    from transformers.utils import logging

    if "HF_HUB_DISABLE_PROGRESS_BARS" not in os.environ and logging.is_progress_bar_enabled():
        logging.disable_progress_bar()  # which turns the hub's off too
        enable_progress_bars()
