"""Turn the formulas that Arithmatex has marked into MathML, which browsers draw unaided."""

import html
import re

from latex2mathml.converter import convert

MARKED = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_page_content(content, **_):
    return MARKED.sub(to_mathml, content)


def to_mathml(match):
    latex = html.unescape(match[2])
    if match[1] == "span":
        return convert(latex)
    return f'<div class="formula">{convert(latex, display="block")}</div>'
