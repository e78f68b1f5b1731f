"""A table as LaTeX or Markdown, in which a user's words stay words."""

import re
from collections.abc import Callable, Sequence

from eesim.analysis.tables import TextTable

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SYMBOLS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True))
_SYMBOLS |= {"≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "∞": "infty"}
"""pdflatex has no such letters in text."""
_LATEX = str.maketrans(
    {
        **{each: "\\" + each for each in "_%&#${}"},
        **{each: "{" + each + "}" for each in "[]*"},  # after \\ they would be its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        **{letter: f"$\\{name}$" for letter, name in _SYMBOLS.items()},
        **{digit: f"$_{value}$" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        **{digit: f"$^{value}$" for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
        "\N{SUPERSCRIPT MINUS}": "$^-$",
        "\N{MINUS SIGN}": "$-$",
    }
)


def as_latex(table: TextTable) -> str:
    """It needs no package."""

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(cells) + r" \\"

    names = table.names
    rows = [[*map(_latex, row[:names]), *map(_figures, row[names:])] for row in table.rows]
    alignment = "l" * names + "r" * (len(table.columns) - names)
    lines = [
        r"\begin{table}",
        r"  \centering\small",
        rf"  \caption{{{_latex(table.caption)}}}",
        r"  \smallskip\setlength{\tabcolsep}{4pt}",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \hline",
        line([_latex(heading) for heading in table.columns]),
        r"    \hline",
        *map(line, rows),
        r"    \hline",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_markdown(table: TextTable) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rules = ["---"] * table.names + ["---:"] * (len(table.columns) - table.names)
    head = [line([_markdown(heading) for heading in table.columns]), line(rules)]
    body = [line([_markdown(cell) for cell in row]) for row in table.rows]
    return "\n".join([*head, *body, "", _markdown(table.caption)]) + "\n"


MARKUP: dict[str, Callable[[TextTable], str]] = {"latex": as_latex, "markdown": as_markdown}


def _one_line(words: str) -> str:
    return "".join(each if each.isprintable() else " " for each in words)


def _latex(words: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(words).translate(_LATEX))


def _figures(cell: str) -> str:
    return re.sub(r"(?<!e)-(?=\d)", "$-$", _latex(cell))


def _markdown(words: str) -> str:
    """An underscore within a word marks nothing."""
    return re.sub(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(words))
