"""Draw overview.png, the README's picture. It needs the `docs` extra and Chromium on the PATH."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import energy_repset as rep

result = rep.select(rep.datasets.load_example(), k=12)
calendar = rep.plots.calendar(result).update_layout(title_text="Twelve days for a year")
curves = rep.plots.duration_curves(result).update_layout(height=310)
html = calendar.to_html(full_html=False) + curves.to_html(full_html=False, include_plotlyjs=False)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 900, "height": 100})
    page.set_content(f"<!doctype html><body style='margin: 0'>{html}")
    page.screenshot(path=Path(__file__).with_name("overview.png"), full_page=True)
