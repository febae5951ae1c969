"""Any text as TeX that prints it and does nothing else."""

import re

# The characters that mean something to TeX or to Markdown, and the signs that a text font may lack. LaTeX, MathJax and
# KaTeX escape such characters differently within \text, but agree on these commands outside it.
MATH_SYMBOLS = {
    "\\": r"\backslash",
    "{": r"\lbrace",
    "}": r"\rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "<": r"\lt",  # LaTeX itself lacks this and the next, so `latex.py` defines them
    ">": r"\gt",
    "|": r"\vert",
    "$": r"\$",
    "#": r"\#",
    "%": r"\%",
    "&": r"\&",
    "_": r"\_",
    "^": r"\hat{\ }",
    "~": r"\sim",
    "`": r"\grave{\ }",
    "*": r"\ast",
    "−": "-",
    "×": r"\times",
    "÷": r"\div",
    "·": r"\cdot",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "∈": r"\in",
    "∅": r"\emptyset",
    "∉": r"\notin",
    "→": r"\rightarrow",
    "…": r"\ldots",
    "α": r"\alpha",
    "Δ": r"\Delta",
    "ρ": r"\rho",
    "χ": r"\chi",
    "Σ": r"\Sigma",
    **{small: f"{{}}_{{{digit}}}" for digit, small in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{small: f"{{}}^{{{digit}}}" for digit, small in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
_SYMBOL = re.compile("([" + re.escape("".join(MATH_SYMBOLS)) + "])")
_LIGATURE = re.compile(r"([-',])(?=\1)")  # TeX would set -- as a dash, and '' or ,, as a quotation mark


def math_text(text: str) -> str:
    r"""For use within a formula: "a_b" becomes `\text{a}{\_}\text{b}`."""
    parts = []
    for piece in filter(None, _SYMBOL.split(text)):
        if piece in MATH_SYMBOLS:
            parts.append(f"{{{MATH_SYMBOLS[piece]}}}")
        else:
            # ctex drops an ordinary space after a Chinese character.
            words = [_LIGATURE.sub(r"\1}\\text{", word) for word in piece.split(" ")]
            parts.append(r"\ ".join(rf"\text{{{word}}}" if word else "{}" for word in words))
    return "".join(parts)


def paragraph_text(text: str) -> str:
    r"""For use in a LaTeX document, outside formulas: "a ≤ b" becomes `a \({\le}\) b`."""
    with_symbols = _SYMBOL.sub(lambda match: rf"\({{{MATH_SYMBOLS[match[0]]}}}\)", text)
    return _LIGATURE.sub(r"\1\\mbox{}", with_symbols)
